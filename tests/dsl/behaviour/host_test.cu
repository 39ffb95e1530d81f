#include "support/workflows.hpp"

#include <numeric>
#include <stdexcept>

using namespace weft;
using namespace weft::testing;

TEST_CASE("on_host sees device data, and later steps see what it wrote") {
  const buffer<int> a(test_device(), 100);
  const buffer<int> b(test_device(), 100);
  const var<int> offset(test_device());
  const var<int> seen(test_device());
  const var<int> total(test_device());
  const auto add_up = [](span<const int> from, span<int> to, int added, int& sum) {
    std::partial_sum(from.begin(), from.end(), to.begin());
    sum = to.back() + added;
  };
  under_each_setting(fill(a, 2) >> assign(offset, 3) >>
                         on_host(reads(a), writes(b), offset + 1, updates(seen), add_up) >>
                         sum(total, in(b)) >> assign(total, total + seen),
                     [&](const program& compiled) {
                       compiled.run();
                       CHECK(seen.get() == 204);
                       CHECK(total.get() == 10100 + 204);
                     });
}

TEST_CASE("on_host reaches host memory in place, once a launch") {
  const pinned_buffer<int> pinned(test_device(), 4);
  std::vector<int> pageable(4);
  int calls = 0;
  const auto add = [&calls](span<const int> from, span<int> to) {
    to[3] += from[3];
    ++calls;
  };
  const program compiled = compile(
      test_device(), fill(pinned, 5) >> on_host(reads(pinned), updates(view(pageable)), add).declared());
  CHECK(calls == 0);
  compiled.run();
  compiled.run();
  CHECK(calls == 2);
  CHECK(pageable == std::vector{0, 0, 0, 10});
}

TEST_CASE("what on_host throws ends the run, and a failure before it skips it") {
  const var<int> mode(test_device());
  const var<int> reached(test_device());
  const buffer<int> kept(test_device(), {7});
  int calls = 0;
  int clean_ups = 0;
  const auto maybe_throw = [&calls](int chosen, span<int> data) {
    ++calls;
    if (chosen == 1)
      throw std::out_of_range("on purpose");
    data[0] = 8;
  };
  const flow work = require(mode != 2, "mode 2") >> on_host(mode, updates(kept), maybe_throw) >>
                    assign(reached, 1) >> on_host([&clean_ups] { ++clean_ups; }).unguarded();
  under_each_setting(work, [&](const program& compiled) {
    calls = clean_ups = 0;
    reached.set(0);
    kept.copy_from({7});
    mode.set(1);
    CHECK_ERROR(compiled.run(), std::out_of_range, "on purpose");
    mode.set(2);
    CHECK_ERROR(compiled.run(), device_error, "mode 2");
    CHECK(calls == 1);
    CHECK(reached.get() == 0);
    CHECK(kept.to_host() == std::vector{7});
    mode.set(0);
    compiled.run();
    CHECK(reached.get() == 1);
    CHECK(kept.to_host() == std::vector{8});
    CHECK(clean_ups == 3);
  });
}

TEST_CASE("an unguarded step sees its vars after a failure, and may take nothing that has to be worked out") {
  const var<int> count(test_device());
  int seen = 0;
  const auto note = [&seen](int value) { seen = value; };
  const flow failing = once(updates(count), [] WEFT_FN(int& value) { ++value; }) >> require(count < 0, "no");
  under_each_setting(failing >> on_host(count, note).unguarded(), [&](const program& compiled) {
    CHECK_ERROR(compiled.run(), device_error, "no");
    CHECK(seen == count.get());
  });
  CHECK_ERROR(static_cast<void>(compile(test_device(), failing >> on_host(count + 1, note).unguarded())),
              usage_error, "argument 1 has to be worked out");
}

TEST_CASE("a host function that would wait for its own launch ends the run instead") {
  const var<int> total(test_device());
  const program waits =
      compile(test_device(), assign(total, 1) >> on_host([=] { static_cast<void>(total.get()); }));
  CHECK_ERROR(waits.run(), usage_error, "pass it the data as arguments");
}
