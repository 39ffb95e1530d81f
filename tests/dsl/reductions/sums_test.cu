// Sums by key.
#include "support/assembly.hpp"

#include <cstdint>

using namespace weft;
using namespace weft::testing;

namespace {

struct add_by_key {
  static constexpr bool runs_on_cpu = true;
  template <class T>
  WEFT_FN void operator()(int key, const keyed_sums<T>& to) const {
    to.add(key, T{3});
  }
};

template <class T>
void check_sums(index_t size, index_t bins) {
  INFO(size, " keys in ", bins, " bins");
  const device dev = test_device();
  const std::vector<int> keys = tabulate<int>(size, [=](index_t i) { return i * i % bins; });
  std::vector<T> expected(bins, 1);
  for (const int key : keys)
    expected[key] += 6;
  const buffer<T> totals(dev, bins);
  under_each_setting(fill(totals, 1) >>
                         repeat(2, each(in(buffer<int>(dev, keys)), adds(totals), add_by_key{})),
                     [&](const program& ready) {
                       ready.run();
                       CHECK(totals.to_host() == expected);
                     });
}

} // namespace

TEST_CASE("adds sums by key, on top of what the array holds") {
  for (const index_t size : {0, 1, 5003})
    check_sums<int>(size, 7);
  check_sums<float>(5003, 301);
  check_sums<double>(5003, 1);
  check_sums<std::uint64_t>(5003, 40'000);
}

TEST_CASE("a reduction may add to several arrays, also to one that the device sizes") {
  const device dev = test_device();
  const buffer<int> numbers(dev, iota<int>(1000, -500));
  const buffer<int> counts(dev, 10);
  const buffer<double> totals(dev, 2);
  const var<int> bins(dev, 4);
  const var<int> largest(dev);
  const flow work = fill(counts, 0) >> fill(totals, 0) >>
                    maximum(largest, in(numbers), adds(counts.slice(3, bins)), adds(totals),
                            [] WEFT_FN(int n, keyed_sums<int> by_rest, keyed_sums<double> by_sign) {
                              by_rest.add((n + 500) % by_rest.size(), -1);
                              by_sign.add(n < 0 ? 0U : 1U, n);
                              return n;
                            });
  under_each_setting(work, [&](const program& ready) {
    ready.run();
    CHECK(largest.get() == 499);
    CHECK(counts.to_host() == std::vector{0, 0, 0, -250, -250, -250, -250, 0, 0, 0});
    CHECK(totals.to_host() == std::vector{-125'250.0, 124'750.0});
  });
}

TEST_CASE("a key outside the array is an error") {
  const device dev = test_device();
  const buffer<int> keys(dev, 900);
  const buffer<int> totals(dev, 12);
  const var<int> after(dev);
  under_each_setting(
      each(in(keys), adds(totals.slice(4, 4)), add_by_key{}) >> assign(after, 1), [&](const program& ready) {
        for (const int bad : {-1, 4}) {
          keys.copy_from(tabulate<int>(900, [=](index_t i) { return i == 850 ? bad : 0; }));
          CHECK_ERROR(ready.run(), device_error, "a key outside argument 2, which has 4 elements");
          CHECK(after.get() == 0);
          CHECK(totals.to_host()[3] + totals.to_host()[8] == 0);
        }
      });
}

TEST_CASE("sums are in shared memory where they fit" * cpu_only() * with_ptx()) {
  const buffer<int> keys(cpu(), 1'000'000);
  const auto work = [&](index_t bins) {
    return flow(each(in(keys), adds(buffer<double>(cpu(), bins)), add_by_key{}));
  };
  CHECK(lowered(work(1000)).explains("adds up in shared memory first"));
  CHECK(lowered(work(100'000)).explains("its sums do not fit shared memory"));
  CHECK(lowered(repeat(9, work(1000))).explains("is resident"));
  for (const int architecture : {75, 90})
    CHECK(!assemble_all(work(1000), {}, architecture).empty());
}
