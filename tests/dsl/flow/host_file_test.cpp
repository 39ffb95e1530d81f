// The host's side of flows. This is not a .cu file, so it also shows what needs no nvcc.
#include "dsl/flow/device_steps.hpp"
#include "support/workflows.hpp"

#include <functional>
#include <memory>
#include <stdexcept>
#include <thread>

using namespace weft;
using namespace weft::testing;

namespace {

// ThreadSanitizer crashes in any call stack of more than 65,536 frames, and AddressSanitizer takes minutes.
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
constexpr bool stack_is_limited = true;
#else
constexpr bool stack_is_limited = false;
#endif

void run(const flow& work) { compile(test_device(), work).run(); }

flow digits_down_from(const var<index_t>& trace, int digit) {
  if (digit == 0)
    co_return;
  co_await append(trace, digit);
  co_await digits_down_from(trace, digit - 1);
}

flow in_a_row(const var<int>& total, int steps) {
  for (int step = 0; step < steps; ++step)
    co_await add(total, 1);
}

flow_of<int> recursively(const var<int>& total, int depth) {
  if (depth == 0)
    co_return 0;
  co_await add(total, 1);
  co_return 1 + co_await recursively(total, depth - 1);
}

flow endlessly(const var<bool>& again) { co_await when(again, endlessly(again)); }

using token = std::shared_ptr<int>;

/// Holds `held` as a parameter, a local and a temporary at every level, and throws from the innermost.
// NOLINTNEXTLINE(performance-unnecessary-value-param): the frame's copy is under test.
flow_of<token> throw_below(token held, int depth) {
  const token local = held; // NOLINT(performance-unnecessary-copy-initialization): under test.
  co_await flow();
  if (depth == 0)
    throw std::out_of_range("too deep");
  co_return co_await throw_below(token(local), depth - 1);
}

flow nothing() { co_return; }

} // namespace

TEST_CASE("a flow runs on the host once, when it is called, and its steps at each launch") {
  const var<index_t> trace(test_device());
  int calls = 0;
  const flow work = [&]() -> flow {
    ++calls;
    for (int digit = 1; digit <= 4; ++digit)
      if (digit != 3)
        co_await append(trace, digit);
    co_await digits_down_from(trace, 3);
    co_await nothing();
  }();
  CHECK(calls == 1);
  CHECK(trace.get() == 0);
  under_each_setting(work >> work, [&](const program& compiled) {
    trace.set(0);
    compiled.run();
    CHECK(trace.get() == 124321'124321);
  });
  CHECK(calls == 1);
}

TEST_CASE("a flow that is never awaited adds no steps, and one awaited twice adds them twice") {
  const var<index_t> trace(test_device());
  run([&]() -> flow {
    const flow unused = append(trace, 1);
    const flow later = append(trace, 2);
    co_await append(trace, 3);
    co_await later;
    co_await later;
  }());
  CHECK(trace.get() == 322);
}

TEST_CASE("a .cpp file puts flows in sequences, branches and loops") {
  const device dev = test_device();
  const var<index_t> trace(dev);
  const var<int> left(dev);
  const var<int> passes(dev);
  const var<int> beside(dev);
  const var<bool> flag(dev, true);
  const auto record = [&]() -> flow {
    co_await (assign(trace, 0) >> assign(left, 2) >> assign(beside, 0));
    co_await parallel(repeat(2, append(trace, 1)), add(beside, 7));
    co_await when(flag, append(trace, 2)).otherwise(append(trace, 9));
    co_await when(!flag, append(trace, 9)).otherwise(when_positive(left, append(trace, 3)));
    co_await repeat(left, append(trace, 4));
    co_await loop_while(left > 0, append(trace, 5) >> add(left, -1)).fail_after(beside).counting(passes);
    co_await do_while(append(trace, 6), left);
    co_await repeat(9, append(trace, 7) >> break_if(flag) >> append(trace, 9));
    co_await require(left == 0, "the loop counts down to zero");
    const var<int> copied = co_await let(beside);
    co_await when(copied == beside, append(trace, 8));
  };
  under_each_setting(record(), [&](const program& compiled) {
    compiled.run();
    CHECK(trace.get() == 11'23'44'55'678);
    CHECK(passes.get() == 2);
    CHECK(beside.get() == 7);
  });
}

TEST_CASE("a flow_of gives its result to co_await and to the host, and is a flow elsewhere") {
  const buffer<int> values(test_device(), 1000);
  const flow_of<var<int>> total = raise_and_total(test_device(), values).named("raise");
  run(repeat(3, total));
  CHECK(total.value().get() == 3000);

  const auto twice = [&]() -> flow_of<std::pair<var<int>, var<int>>> {
    const var<int> first = co_await let(co_await total);
    co_return {first, co_await total.named("again")};
  }();
  run(twice);
  CHECK(twice.value().first.get() == 4000);
  CHECK(twice.value().second.get() == 5000);
}

TEST_CASE("a result may be a type that only moves" * cpu_only()) {
  const auto inner = []() -> flow_of<std::unique_ptr<int>> { co_return std::make_unique<int>(6); };
  const auto outer = [&]() -> flow_of<int> { co_return *co_await inner().named("inner") + 1; };
  CHECK(outer().value() == 7);
}

TEST_CASE("a flow that has returned keeps neither its parameters nor its locals" * cpu_only()) {
  const token held = std::make_shared<int>();
  // NOLINTNEXTLINE(performance-unnecessary-value-param): the frame's copy is under test.
  const auto keep = [](token given) -> flow {
    const token local = given; // NOLINT(performance-unnecessary-copy-initialization): under test.
    co_await nothing();
    CHECK(local.use_count() >= 3);
  };
  const flow work = keep(held);
  CHECK(held.use_count() == 1);
}

TEST_CASE("an exception reaches the caller, and every frame that it leaves is freed" * cpu_only()) {
  const token held = std::make_shared<int>();
  for (const int depth : {0, 3, stack_is_limited ? 2000 : 20'000}) {
    CHECK_ERROR(static_cast<void>(throw_below(held, depth)), std::out_of_range, "too deep");
#if __GNUC__ >= 15
    static_cast<void>(nothing());
#endif
    CHECK(held.use_count() == 1);
  }
  std::thread([&] { CHECK_THROWS_AS(static_cast<void>(throw_below(held, 3)), std::out_of_range); }).join();
  CHECK(held.use_count() == 1);
}

TEST_CASE("a flow can catch what a flow inside it throws, and keeps none of that flow's steps") {
  const var<index_t> trace(test_device());
  const auto broken = [&]() -> flow {
    co_await append(trace, 9);
    throw std::invalid_argument("no such method");
  };
  run([&]() -> flow {
    co_await append(trace, 1);
    flow fallback;
    try {
      co_await broken();
    } catch (const std::invalid_argument&) {
      fallback = append(trace, 2);
    }
    co_await fallback;
  }());
  CHECK(trace.get() == 12);
}

TEST_CASE("a flow of 100,000 steps is recorded, compiled, run and freed") {
  const var<int> total(test_device());
  int count = unless_instrumented(100'000, 1000);
  std::function<flow(int)> record;
  SUBCASE("from a loop") {
    record = [&](int steps) { return in_a_row(total, steps); };
  }
  SUBCASE("from a recursion") {
    count = stack_is_limited ? 2000 : count;
    record = [&](int steps) {
      const flow_of<int> work = recursively(total, steps);
      CHECK(work.value() == steps);
      return flow(work);
    };
  }
  run(record(count));
  CHECK(total.get() == count);
}

TEST_CASE("a recursion that only the device could end is refused" * cpu_only() *
          doctest::skip(stack_is_limited)) {
  CHECK_ERROR(run(endlessly(var<bool>(test_device()))), usage_error,
              "only a host `if` can end its recursion");
  CHECK(recursively(var<int>(test_device()), 3).value() == 3);
}

TEST_CASE("a break_if in a flow with no loop around it is refused at compile") {
  const var<bool> done(test_device());
  CHECK_ERROR(run([&]() -> flow { co_await break_if(done); }()), usage_error, "no loop for it to leave");
}
