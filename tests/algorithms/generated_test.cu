// The forms that `scan`, `select_if` and `segmented_reduce` take in a loop, in a batch, and for arrays that
// the device sizes.
#include "support/assembly.hpp"

#include <weft/algorithms/scan.hpp>
#include <weft/algorithms/segmented_reduce.hpp>
#include <weft/algorithms/select_if.hpp>

#include <algorithm>
#include <iterator>
#include <numeric>

using namespace weft;
using namespace weft::testing;

namespace {

/// Applying one map after another is not commutative.
struct linear_map {
  unsigned factor;
  unsigned offset;

  friend bool operator==(const linear_map&, const linear_map&) = default;
};

struct then_apply {
  static constexpr bool runs_on_cpu = true;
  WEFT_FN linear_map operator()(const linear_map& first, const linear_map& second) const {
    return {.factor = first.factor * second.factor, .offset = first.offset * second.factor + second.offset};
  }
};

struct is_kept_number {
  static constexpr bool runs_on_cpu = true;
  WEFT_FN bool operator()(int number) const { return number % 7 < 3; }
};

std::vector<index_t> chunked_sizes() {
  return {0, 1, 9, 255, 256, 257, 9001, unless_instrumented(300'007, 20'011)};
}

} // namespace

TEST_CASE("a generated scan keeps its order, also where its arrays overlap") {
  const device dev = test_device();
  const index_t most = chunked_sizes().back();
  const std::vector<linear_map> maps = tabulate<linear_map>(most + 3, [](index_t i) {
    return linear_map{.factor = static_cast<unsigned>(2 * i + 3), .offset = static_cast<unsigned>(i % 11)};
  });
  const buffer<linear_map> shifted(dev, maps);
  const buffer<linear_map> before(dev, most);
  const var<index_t> size(dev);
  const linear_map initial{.factor = 5, .offset = 2};
  const flow work =
      repeat(1, scan_exclusive(shifted.slice(0, size), before.slice(0, size), initial, then_apply{}) >>
                    scan(shifted.slice(0, size), shifted.slice(3, size), then_apply{}));
  under_each_setting(work, [&](const program& ready) {
    for (const index_t count : chunked_sizes()) {
      INFO(count, " elements");
      size.set(count);
      shifted.copy_from(maps);
      before.copy_from(std::vector<linear_map>(most));
      ready.run();
      std::vector<linear_map> inclusive = maps;
      std::vector<linear_map> exclusive(most);
      std::inclusive_scan(maps.begin(), maps.begin() + count, inclusive.begin() + 3, then_apply{});
      std::exclusive_scan(maps.begin(), maps.begin() + count, exclusive.begin(), initial, then_apply{});
      CHECK(shifted.to_host() == inclusive);
      CHECK(before.to_host() == exclusive);
    }
  });
}

TEST_CASE("a generated selection thins out a list in place") {
  const device dev = test_device();
  const std::vector<int> numbers = iota<int>(chunked_sizes().back());
  const buffer<int> list(dev, numbers);
  const var<int> length(dev);
  under_each_setting(
      repeat(2, select_if(list.slice(0, length), list, length, is_kept_number{})), [&](const program& ready) {
        for (const index_t count : chunked_sizes()) {
          INFO(count, " elements");
          length.set(count);
          list.copy_from(numbers);
          ready.run();
          std::vector<int> expected = numbers;
          const auto end =
              std::copy_if(numbers.begin(), numbers.begin() + count, expected.begin(), is_kept_number{});
          CHECK(length.get() == end - expected.begin());
          CHECK(list.to_host() == expected);
        }
      });
}

TEST_CASE("the algorithms run in a batch") {
  const device dev = test_device();
  const buffer<int> numbers(dev, iota<int>(index_t{12} * 700));
  const buffer<int> results(dev, 12);
  const buffer<int> halves(dev, {0, 100, 300});
  const flow work = batched(12, [&](const var<index_t>& k) {
    const buffer<int> kept(dev, 700);
    const buffer<int> totals(dev, 2);
    const var<int> count(dev);
    return select_if(numbers.slice(k * 700, 700), kept, count, is_kept_number{}) >>
           segmented_sum(kept, halves, totals) >> scan(totals, totals) >>
           assign(results[k], totals[1] + count);
  });
  under_each_setting(work, [&](const program& ready) {
    ready.run();
    CHECK(results.to_host() ==
          tabulate<int>(12, [](index_t k) { return k * 300 * 700 + index_t{21} * 4950 + 300 + 300; }));
  });
}

TEST_CASE("a loop with the algorithms stays resident" * cpu_only()) {
  const buffer<int> numbers(cpu(), 100'000);
  const buffer<int> starts(cpu(), 101);
  const buffer<int> totals(cpu(), 100);
  const var<int> count(cpu());
  const flow work =
      repeat(20, scan(numbers, numbers) >> select_if(numbers, numbers, count, is_kept_number{}) >>
                     segmented_sum(numbers, starts, totals));
  CHECK(lowered(work).explains("is resident in a grid"));
  for (const int architecture : {75, 90})
    CHECK(!assemble_all(work, {}, architecture).empty());
}
