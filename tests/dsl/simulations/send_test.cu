// Calling the host from a loop that keeps running.
#include "support/assembly.hpp"

#include <atomic>
#include <chrono>
#include <future>
#include <latch>
#include <numeric>
#include <stdexcept>
#include <thread>

using namespace weft;
using namespace weft::testing;

namespace {

constexpr std::chrono::seconds long_enough{60};
/// The places in the ring of a step with small arguments.
constexpr int ring_places = 256;

struct count_up {
  static constexpr bool runs_on_cpu = true;
  WEFT_FN void operator()(int& x) const { ++x; }
};

/// Holds up a host function until it is opened.
class door {
public:
  void pass() const {
    is_reached_ = true;
    is_reached_.notify_all();
    is_open_.wait(false);
  }
  void await_visitor() const { is_reached_.wait(false); }
  void open() {
    is_open_ = true;
    is_open_.notify_all();
  }

private:
  mutable std::atomic<bool> is_reached_ = false;
  std::atomic<bool> is_open_ = false;
};

/// Waits until the named loop has made that many passes.
void await_passes(const launch_handle& running, std::string_view loop, index_t passes) {
  while (running.progress().passes(loop) < passes)
    std::this_thread::yield();
}

struct odd_bytes {
  char letters[8];
};

} // namespace

TEST_CASE("send_to_host delivers what its arguments held at the time, in order") {
  const device dev = test_device();
  const buffer<int> now(dev, 1000);
  const buffer<int> next(dev, 1000);
  const pinned_buffer<int> shared(dev, 3);
  const var<int> pass(dev);
  std::vector<int> seen;
  const auto note_frame = [&seen](span<const int> all, span<const int> part, span<const int> pinned,
                                  int number, double literal) {
    seen.insert(seen.end(), {std::accumulate(all.begin(), all.end(), 0), static_cast<int>(part.size()),
                             pinned[2], number, static_cast<int>(literal)});
  };
  const auto note = [&seen](const int& number) { seen.push_back(-number); };
  const flow work = fill(now, 0) >> send_to_host(7, note) >>
                    repeat(5, each(out(next), in(now), [] WEFT_FN(int& to, int from) { to = from + 1; }) >>
                                  flip(now, next) >> fill(shared, pass) >>
                                  send_to_host(reads(now), reads(now.slice(1, pass)), reads(shared), 2 * pass,
                                               4.0, note_frame) >>
                                  when(pass % 2 == 1, send_to_host(reads(pass), note)))
                        .counting(pass) >>
                    on_host(9, note);
  std::vector expected{-7};
  for (int number = 0; number < 5; ++number) {
    expected.insert(expected.end(), {1000 * (number + 1), number, number, 2 * number, 4});
    expected.insert(expected.end(), number % 2, -number);
  }
  expected.push_back(-9);
  under_each_setting(work, [&](const program& ready) {
    for (int launch = 0; launch < 2; ++launch) {
      seen.clear();
      ready.run();
      CHECK(seen == expected);
    }
  });
}

TEST_CASE("a slow consumer holds the loop back, and loses nothing") {
  const var<int> pass(test_device());
  door slow;
  std::vector<int> seen;
  const auto note = [&](int number) {
    slow.pass();
    seen.push_back(number);
  };
  const int count = unless_instrumented(1000, ring_places + 9);
  const program sends =
      compile(test_device(), repeat(count, send_to_host(pass, note)).counting(pass).named("loop"));
  const launch_handle running = sends.launch();
  await_passes(running, "loop", ring_places);
  CHECK_FALSE(running.wait_for(std::chrono::milliseconds(20)));
  CHECK(running.progress().passes("loop") == ring_places);
  slow.open();
  running.wait();
  CHECK(seen == iota<int>(count));
}

TEST_CASE("launches in flight deliver one after another, and each branch in its order") {
  const device dev = test_device();
  const param<int> first;
  const int count = unless_instrumented(100, 5);
  std::array<std::vector<int>, 2> seen;
  const auto branch = [&](int which) {
    const var<int> pass(dev);
    return repeat(count, send_to_host(first + pass,
                                      [&seen, which](int number) { seen.at(which).push_back(number); }))
        .counting(pass);
  };
  under_each_setting(parallel(branch(0), branch(1)), [&](const program& ready) {
    seen = {};
    for (int launch = 0; launch < 3; ++launch)
      static_cast<void>(ready.launch(bind(first, count * launch)));
    ready.run(bind(first, 3 * count));
    const std::vector<int> all = iota<int>(index_t{4} * count);
    CHECK(seen == std::array{all, all});
  });
}

TEST_CASE("what was sent is delivered after a failure, a cancellation, or the program's end") {
  const var<int> pass(test_device());
  const var<int> sent(test_device());
  std::vector<int> seen;
  const flow send =
      send_to_host(pass, [&seen](int number) { seen.push_back(number); }) >> assign(sent, pass + 1);
  const int count = unless_instrumented(300, 10);
  under_each_setting(repeat(3 * count, send >> require(pass < count - 1, "enough")).counting(pass),
                     [&](const program& ready) {
                       seen.clear();
                       CHECK_ERROR(ready.run(), device_error, "enough");
                       CHECK(seen == iota<int>(count));
                     });
  under_each_setting(loop_while(true, send).counting(pass).named("loop"), [&](const program& ready) {
    seen.clear();
    const launch_handle running = ready.launch();
    await_passes(running, "loop", 10);
    running.cancel();
    CHECK(running.wait().outcome == run_outcome::cancelled);
    CHECK(seen == iota<int>(sent.get()));
  });
  seen.clear();
  static_cast<void>(compile(test_device(), repeat(2 * count, send).counting(pass)).launch());
  CHECK(seen == iota<int>(index_t{2} * count));
}

TEST_CASE("what the function throws cancels the launch and drops the rest, and the next launch is whole") {
  const var<int> pass(test_device());
  const param<bool> is_endless;
  std::vector<int> seen;
  const auto note = [&seen](int number, bool throws) {
    if (throws && number == 3)
      throw std::out_of_range("on purpose");
    seen.push_back(number);
  };
  under_each_setting(loop_while(is_endless || pass < 6, send_to_host(pass, is_endless, note)).counting(pass),
                     [&](const program& ready) {
                       seen.clear();
                       CHECK_ERROR(ready.run(bind(is_endless, true)), std::out_of_range, "on purpose");
                       ready.run(bind(is_endless, false));
                       CHECK(seen == std::vector{0, 1, 2, 0, 1, 2, 3, 4, 5});
                     });
}

TEST_CASE("on_host in a loop sees each pass, and steers the next") {
  const device dev = test_device();
  const buffer<int> values(dev, 700);
  const var<bool> goes_on(dev);
  const var<int> total(dev);
  std::vector<int> history(1);
  const auto steer = [](span<int> all, bool& more, span<int> calls) {
    all.back() *= 2;
    more = all.front() < 4;
    ++calls[0];
  };
  const flow work =
      fill(values, 0) >>
      do_while(each(inout(values), count_up{}) >>
                   on_host(updates(values), updates(goes_on), updates(view(history)), steer).declared(),
               goes_on) >>
      sum(total, in(values));
  under_each_setting(work, [&](const program& ready) {
    history[0] = 0;
    ready.run();
    CHECK(history[0] == 4);
    CHECK(total.get() == 699 * 4 + 30);
  });
}

TEST_CASE("on_host follows pinned arrays through a flip") {
  const pinned_buffer<int> now(test_device(), 50'000);
  const pinned_buffer<int> next(test_device(), 50'000);
  const auto add_one = each(out(next), in(now), [] WEFT_FN(int& to, int from) { to = from + 1; });
  const auto triple = on_host(updates(now), [](span<int> all) { all[0] *= 3; }).declared();
  under_each_setting(fill(now, 0) >> repeat(3, add_one >> flip(now, next) >> triple),
                     [&](const program& ready) {
                       ready.run();
                       CHECK(now.to_host()[0] == 39);
                     });
}

TEST_CASE("a function may drop a buffer while the device waits for it") {
  std::vector<pinned_buffer<char>> frames;
  frames.reserve(2);
  for (int frame = 0; frame < 2; ++frame)
    frames.emplace_back(test_device(), 4 << 20);
  const program drops = compile(test_device(), repeat(2, on_host([&frames] { frames.pop_back(); })));
  CHECK(drops.run(timeout(long_enough)).outcome == run_outcome::completed);
  CHECK(frames.empty());
}

TEST_CASE("what on_host throws in a loop ends the run at that step, and what it wrote is kept") {
  const buffer<int> kept(test_device(), 1);
  const var<int> pass(test_device());
  const var<int> reached(test_device());
  const auto change = [](span<int> all, int number) {
    all[0] = number;
    if (number == 2)
      throw std::out_of_range("on purpose");
  };
  under_each_setting(repeat(9, on_host(writes(kept), pass, change) >> assign(reached, pass)).counting(pass),
                     [&](const program& ready) {
                       for (int launch = 0; launch < 2; ++launch) {
                         CHECK_ERROR(ready.run(), std::out_of_range, "on purpose");
                         CHECK(kept.to_host() == std::vector{2});
                         CHECK(reached.get() == 1);
                       }
                     });
}

TEST_CASE("what on_host throws ends an endless sibling" * uninstrumented()) {
  const buffer<int> counts(test_device(), 100);
  const flow throws = repeat(2, on_host([] { throw std::out_of_range("on purpose"); }).declared());
  under_each_setting(parallel(loop_while(true, each(inout(counts), count_up{})), throws),
                     [](const program& ready) { CHECK_ERROR(ready.run(), std::out_of_range, "on purpose"); });
}

TEST_CASE("an on_host that is dropped after a throw leaves its array as it was" * uninstrumented()) {
  const buffer<int> kept(test_device(), 100);
  const auto throws = [] { throw std::out_of_range("on purpose"); };
  const auto change = [](span<int> all) { all[0] = -1; };
  const flow work = fill(kept, 5) >> repeat(2, send_to_host(throws) >> on_host(writes(kept), change));
  const program ready = compile(test_device(), work);
  CHECK_ERROR(ready.run(), std::out_of_range, "on purpose");
  CHECK(kept.to_host() == std::vector(100, 5));
}

TEST_CASE("on_host takes a slot, also of memory that is barely aligned") {
  const buffer<char> storage(test_device(), iota<char>(25));
  const slot<odd_bytes> bound(10);
  const program swaps =
      compile(test_device(),
              on_host(updates(bound), [](span<odd_bytes> all) { std::swap(all.front(), all.back()); }));
  swaps.run(bind(bound, view(reinterpret_cast<odd_bytes*>(storage.data() + 1), 3)));
  CHECK(storage.to_host() ==
        tabulate<char>(25, [](index_t i) { return i == 0 ? 0 : i + 16 * (1 - (i - 1) / 8); }));
}

TEST_CASE("the functions of two programs do not hold each other up" * uninstrumented()) {
  std::latch both(2);
  const auto meets = [&] {
    return compile(test_device(), repeat(1, on_host([&both] { both.arrive_and_wait(); })));
  };
  const program first = meets();
  const program second = meets();
  const launch_handle running = first.launch();
  CHECK(second.launch().wait_for(long_enough));
  CHECK(running.wait_for(long_enough));
}

TEST_CASE("a timeout ends the work on the device while a function has not returned" * uninstrumented()) {
  const device dev = test_device();
  const var<bool> went_on(dev);
  door stuck;
  const program waits =
      compile(dev, loop_while(true, on_host([&stuck] { stuck.pass(); }) >> assign(went_on, true)));
  const launch_handle running = waits.launch(timeout(std::chrono::milliseconds(50)));
  stuck.await_visitor();
  if (on_gpu())
    CHECK(cudaDeviceSynchronize() == cudaSuccess);
  else
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
  CHECK_FALSE(running.ready());
  stuck.open();
  CHECK(running.wait().outcome == run_outcome::timed_out);
  CHECK_FALSE(went_on.get());
}

TEST_CASE("a function that would wait for its own launch ends it instead") {
  const var<int> total(test_device());
  const program waits =
      compile(test_device(),
              loop_while(true, assign(total, 1) >> send_to_host([=] { static_cast<void>(total.get()); })));
  CHECK_ERROR(waits.run(), usage_error, "pass it the data as arguments");
}

TEST_CASE("the problems of a batch send one after another") {
  std::vector<index_t> seen;
  const flow work = batched(20, [&](const var<index_t>& problem) {
    return send_to_host(problem, [&seen](index_t k) { seen.push_back(k); });
  });
  const program ready = compile(test_device(), work);
  ready.run();
  CHECK(seen == iota<index_t>(20));
  CHECK(ready.explain().find("runs one problem after another") != std::string::npos);
}

TEST_CASE("a loop that sends stays one kernel, with its arrays on chip" * cpu_only() * with_ptx()) {
  const buffer<int> values(cpu(), 100'000);
  const var<int> pass(cpu());
  const flow work = repeat(100, repeat(50, each(inout(values), count_up{})) >>
                                    send_to_host(reads(values), pass, [](span<const int>, int) {}))
                        .counting(pass);
  const lowered plan(work);
  CHECK(outline(plan.graph) == "kernel");
  CHECK(plan.explains("1 array in registers"));
  const flow waits = repeat(100, each(inout(values), count_up{}) >> on_host(updates(pass), [](int&) {}));
  CHECK(outline(lowered(waits).graph) == "kernel");
  for (const int architecture : {75, 90})
    for (const flow& one : {work, waits})
      CHECK(!assemble_all(one, {}, architecture).empty());
}
