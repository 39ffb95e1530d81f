// Results that rounding, padding or a stray operand could spoil.
#include "algorithms/inputs.hpp"

#include <weft/algorithms.hpp>

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <cmath>
#include <numeric>

using namespace weft;
using namespace weft::testing;

namespace {

/// The elements are from 1,000 to 1,999. It notes any other operand.
struct watcher {
  static constexpr bool runs_on_cpu = true;
  int* saw_stranger;

  WEFT_FN int seen(int operand) const {
    if (operand < 1000 || operand >= 2000)
      *saw_stranger = 1;
    return operand;
  }
};

/// Associative, and not commutative: the left operand's tens with the right one's last digit.
struct splice_digits : watcher {
  WEFT_FN int operator()(int a, int b) const { return seen(a) / 10 * 10 + seen(b) % 10; }
};

struct watched_least : watcher {
  WEFT_FN int operator()(int a, int b) const { return seen(a) < seen(b) ? a : b; }
};

struct watched_test : watcher {
  WEFT_FN bool operator()(int a, int b) const { return seen(a) < seen(b); }
  WEFT_FN bool operator()(int a) const { return seen(a) % 2 == 0; }
};

template <class T>
void check_short_floats() {
  const auto as_floats = [](const buffer<T>& source) {
    const std::vector<T> held = source.to_host();
    return std::vector<float>(held.begin(), held.end());
  };
  const buffer<T> x(test_device(), std::vector<T>{T(1.F), T(NAN), T(-2.F), T(3.F), T(NAN)});
  const var<T> largest(test_device());
  const var<T> least(test_device());
  const var<extremum<T>> found(test_device());
  const auto extremes = [&](const array_ref<T>& part) {
    run_once(maximum(largest, in(part)) >> minimum(least, in(part)) >> argmax(found, in(part)));
    return std::vector<float>{largest.get(), least.get(), static_cast<float>(found.get().index)};
  };
  CHECK(extremes(x.slice(2, 2)) == std::vector<float>{3, -2, 1});
  CHECK(extremes(x.slice(0, 0)) == std::vector<float>{-INFINITY, INFINITY, -1});
  const std::vector<float> with_nan = extremes(x.slice(0, 4));
  CHECK((std::isnan(with_nan[0]) && std::isnan(with_nan[1]) && with_nan[2] == 1));
  run_once(sort(x));
  const std::vector<float> sorted = as_floats(x);
  CHECK(first_of(sorted, 3) == std::vector<float>{-2, 1, 3});
  CHECK((std::isnan(sorted[3]) && std::isnan(sorted[4])));
}

} // namespace

TEST_CASE("sums and scans of many floats are about as exact as a tree of additions") {
  const auto size = unless_instrumented<index_t>(1'000'000, 10'000);
  const buffer<float> x(test_device(), std::vector<float>(size, 0.1F));
  const buffer<float> totals(test_device(), size);
  const buffer<float> segment(test_device(), 1);
  const buffer<index_t> offsets(test_device(), {index_t{0}, size});
  const var<float> alone(test_device());
  const var<float> fused(test_device());
  run_once(sum(alone, in(x)) >> scan(x, totals) >> segmented_sum(x, offsets, segment) >> fill(x, 0.1F) >>
           sum(fused, in(x)));
  // One running total would be off by a hundredth.
  for (const float total : {alone.get(), fused.get(), totals.to_host().back(), segment.to_host().front()})
    CHECK(total == doctest::Approx(0.1 * static_cast<double>(size)).epsilon(5e-5));
}

TEST_CASE("16-bit floats have extremes and an order, with NaNs as for float") {
  check_short_floats<__half>();
  check_short_floats<__nv_bfloat16>();
}

TEST_CASE("a histogram of 64-bit integers is exact") {
  const std::uint64_t start = UINT64_MAX - 1000;
  const buffer<std::uint64_t> samples(test_device(),
                                      tabulate<std::uint64_t>(1001, [=](index_t i) { return start + i; }));
  const buffer<int> tenths(test_device(), 10);
  const buffer<int> thirds(test_device(), 3);
  const std::uint64_t edge = UINT64_MAX / 3;
  const buffer<std::uint64_t> at_edges(test_device(), {edge - 1, edge, 2 * edge - 1, 2 * edge, 2 * edge + 1});
  run_once(histogram(samples, tenths, start, UINT64_MAX) >>
           histogram(at_edges, thirds, std::uint64_t{0}, UINT64_MAX));
  CHECK(tenths.to_host() == std::vector<int>(10, 100));
  CHECK(thirds.to_host() == std::vector{1, 2, 2});
  CHECK_ERROR(run_once(histogram(slot<std::uint64_t>(index_t{1} << 31), tenths, start, UINT64_MAX)),
              usage_error, "more than its counts can hold");
}

TEST_CASE("an operator, a comparator or a predicate sees only elements and its own results") {
  const buffer<int> saw_stranger(test_device(), 1);
  const watcher watch{saw_stranger.data()};
  const var<index_t> count(test_device());
  const var<int> kept(test_device());
  std::vector<index_t> sizes = algorithm_sizes();
  sizes.push_back(on_gpu() && !is_instrumented() ? 3'000'017 : 2048);
  for (const index_t size : sizes) {
    const std::vector<int> input =
        tabulate<int>(size + 9, [](index_t i) { return 1000 + scattered(i, 1000); });
    const buffer<int> x(test_device(), input);
    const buffer<int> inclusive(test_device(), size);
    const buffer<int> exclusive(test_device(), size + 9);
    const buffer<int> least(test_device(), 2);
    const buffer<index_t> offsets(test_device(), {index_t{0}, size / 3, size});
    count.set(size);
    for (const array_ref<int>& part : {array_ref<int>(x.slice(0, count)), x.slice(0, size)}) {
      INFO("size ", size, " of at most ", part.max_size());
      x.copy_from(input);
      run_once(scan(part, inclusive, splice_digits{watch}).opaque() >>
               scan_exclusive(part, exclusive.slice(0, size), 1555, splice_digits{watch}).opaque() >>
               segmented_reduce(part, offsets, least, watched_least{watch}, 1999).opaque() >>
               sort(part, watched_test{watch}).opaque() >>
               select_if(part, x, kept, watched_test{watch}).opaque());
      CHECK(saw_stranger.to_host().front() == 0);
      CHECK(inclusive.to_host() ==
            tabulate<int>(size, [&](index_t i) { return input[0] / 10 * 10 + input[i] % 10; }));
      CHECK(first_of(exclusive.to_host(), size) ==
            tabulate<int>(size, [&](index_t i) { return i == 0 ? 1555 : 1550 + input[i - 1] % 10; }));
    }
  }
}

TEST_CASE("padding takes no element's place, whatever the keys") {
  const std::vector<float> input{0.F, 1e-40F, NAN, -1e-40F, INFINITY, -NAN, 9, 9};
  const buffer<float> keys(test_device(), input);
  const buffer<int> values(test_device(), iota<int>(8));
  const var<int> count(test_device(), 6);
  run_once(sort_by_key(keys.slice(0, count), values.slice(0, count)));
  CHECK(values.to_host() == std::vector{5, 3, 0, 1, 4, 2, 6, 7});
}

TEST_CASE("an element that does not fit the target of a scan is an error") {
  const buffer<int> x(test_device(), {1, 2, -3});
  const buffer<unsigned> totals(test_device(), 3);
  run_once(scan(x.slice(0, 2), totals.slice(0, 2)));
  CHECK(totals.to_host() == std::vector<unsigned>{1, 3, 0});
  CHECK_ERROR(run_once(scan(x, totals)), device_error, "an element does not fit the target's type");
}
