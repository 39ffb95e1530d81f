// No integer changes its value without a cast.
#include "support/workflows.hpp"

#include <cmath>
#include <cstdint>

using namespace weft;
using namespace weft::testing;

namespace {

constexpr index_t beyond_int = index_t{1} << 31;

/// Only a GPU can run it, so the host does not see its parameters.
struct store_short {
  __device__ void operator()(index_t& target, short number) const { target = number; }
};

struct numbers {
  static void run(const flow& work) { compile(test_device(), work).run(); }

  var<index_t> wide{test_device()};
  var<int> narrow{test_device(), 7};
  buffer<index_t> elements{test_device(), 3000};
};

} // namespace

TEST_CASE_FIXTURE(numbers, "a bound of 2^63 or more is no bound") {
  const var<std::uint64_t> most(test_device(), UINT64_MAX);
  const param<std::uint64_t> half(std::uint64_t{1} << 63);
  const flow step = assign(narrow, narrow + 1);
  const flow work = assign(narrow, 0) >> loop_while(narrow < 2, step).up_to(SIZE_MAX).fail_after(most) >>
                    loop_while(narrow < 4, step).up_to(half).fail_after(std::uint64_t{1} << 63) >>
                    repeat(most, break_if(narrow == 6) >> step) >>
                    repeat(SIZE_MAX, break_if(narrow == 8) >> step);
  under_each_setting(work, [&](const program& compiled) {
    compiled.run();
    CHECK(narrow.get() == 8);
  });
}

TEST_CASE_FIXTURE(numbers, "a counter holds every count up to its largest, and then ends the run") {
  const var<std::int8_t> counter(test_device());
  under_each_setting(repeat(wide, fill(elements, counter)).counting(counter), [&](const program& compiled) {
    wide.set(127);
    compiled.run();
    CHECK(counter.get() == 127);
    wide.set(300);
    CHECK_ERROR(compiled.run(), device_error, "128 passes, which its counter cannot hold");
    CHECK(counter.get() == 127);
    CHECK(elements.to_host() == std::vector<index_t>(3000, 127));
  });
}

TEST_CASE_FIXTURE(numbers, "a host integer goes to any type that holds it, and is refused by others") {
  const buffer<std::uint8_t> bytes(test_device(), {1, 255});
  const param<unsigned> count(3);
  CHECK(var<short>(test_device(), index_t{-32768}).get() == -32768);
  CHECK_ERROR(var<short>(test_device(), 32768), usage_error,
              "32768 does not fit a type that holds -32768 to 32767");
  CHECK_ERROR(narrow.set(SIZE_MAX), usage_error, "18446744073709551615 does not fit");
  CHECK_ERROR(count.set(-1), usage_error, "-1 does not fit a type that holds 0 to 4294967295");
  CHECK_ERROR(static_cast<void>(bind(count, 2 * beyond_int)), usage_error, "does not fit");
  CHECK_ERROR(static_cast<void>(fill(bytes, 256)), usage_error, "does not fit");
  CHECK_ERROR(static_cast<void>(assign(bytes[0], -1)), usage_error, "does not fit");
  CHECK_ERROR(bytes.copy_from(std::vector{7, 256}), usage_error, "does not fit");
  CHECK_ERROR(bytes.copy_from({7, 256}), usage_error, "does not fit");
  CHECK(bytes.to_host() == std::vector<std::uint8_t>{1, 255});
  CHECK(narrow.get() == 7);
}

TEST_CASE_FIXTURE(numbers, "a device integer that does not fit its target or parameter ends the run") {
  const auto store = [] WEFT_FN(index_t & target, int number) { target = number; };
  using block = tile_block<tile_shape<32>>;
  const var<int> which(test_device());
  const flow work = match(
      which, on<0>(assign(narrow, wide)), on<1>(each(out(elements), wide, store)),
      on<2>(assign(narrow, call([] WEFT_FN(int number) { return number; }, wide))),
      on<3>(maximum(narrow, over(3000), wide, [] WEFT_FN(index_t number) { return number; })),
      on<4>(tiles(block::over(1), updates(narrow), wide, [] WEFT_FN(block tile, int& target, int number) {
        tile.each_element([&](block::element) { target = number; });
      })));
  under_each_setting(work, [&](const program& compiled) {
    for (int arm = 0; arm < 5; ++arm) {
      INFO("arm ", arm);
      which.set(arm);
      wide.set(-5 - arm);
      compiled.run();
      wide.set(-beyond_int - 1);
      CHECK_ERROR(compiled.run(), device_error, "the integer -2147483649 does not fit");
      CHECK((arm == 1 ? elements.to_host().back() : narrow.get()) == -5 - arm);
    }
  });
  CHECK_ERROR(run(on_host(wide, [](int /*number*/) {})), device_error, "does not fit");
  run(assign(narrow, cast<int>(wide)));
  CHECK(narrow.get() == INT32_MAX);
}

TEST_CASE_FIXTURE(numbers, "a literal or a position goes to any parameter that holds it") {
  const auto store = [] WEFT_FN(index_t & target, std::uint8_t number) { target = number; };
  run(each(out(elements), 200, store) >> each(out(elements.slice(0, 256)), position, store));
  CHECK(elements.to_host()[255] == 255);
  CHECK(elements.to_host()[256] == 200);
  CHECK_ERROR(run(each(out(elements), 256, store)), usage_error, "256 does not fit");
  CHECK_ERROR(run(each(out(elements), position, store)), usage_error, "positions reach 2999");
  run(each(over(100, 30), out(elements), row_position, store));
  CHECK_ERROR(run(each(over(10, 300), out(elements), column_position, store)), usage_error,
              "positions reach 299");

  const program counts =
      compile(test_device(), sum(narrow, over(wide), position, [] WEFT_FN(int i) { return i; }));
  wide.set(4);
  counts.run();
  CHECK(narrow.get() == 6);
  wide.set(beyond_int + 1);
  CHECK_ERROR(counts.run(), device_error, "take them as index_t");
}

TEST_CASE_FIXTURE(numbers, "the same holds for functions that only the device can see" * gpu_only()) {
  run(each(out(elements), -300, store_short{}) >> each(out(elements.slice(0, 5)), position, store_short{}));
  CHECK(elements.to_host()[4] == 4);
  CHECK(elements.to_host()[5] == -300);
  CHECK_ERROR(run(each(out(elements), 40'000, store_short{})), usage_error, "40000 does not fit");
  CHECK_ERROR(run(each(over(beyond_int + 1), position, [] __device__(int) {})), usage_error, "as index_t");
  wide.set(beyond_int);
  CHECK_ERROR(run(sum(narrow, over(5), wide, [] __device__(index_t number) { return number; })), device_error,
              "does not fit");
}

TEST_CASE_FIXTURE(numbers, "min and max go by value, and a NaN wins on either side") {
  const var<double> nan(test_device(), NAN);
  const var<std::uint64_t> huge(test_device(), UINT64_MAX);
  const buffer<bool> right(test_device(), 4);
  narrow.set(-1);
  run(assign(right[0], isnan(min(nan, 1.0)) && isnan(min(1.0, nan))) >>
      assign(right[1], isnan(max(nan, 1.0)) && isnan(max(1.0, nan))) >>
      assign(right[2], max(narrow, 5U) == 5U) >> assign(right[3], max(huge, narrow) == huge) >>
      assign(wide, min(huge, narrow)));
  CHECK(right.to_host() == std::vector<bool>(4, true));
  CHECK(wide.get() == -1);
}
