#include "algorithms/inputs.hpp"

#include <weft/algorithms/sort.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

// Together on purpose: weft's names must not clash with the standard's.
using namespace std;
using namespace weft;
using namespace weft::testing;

namespace {

/// Has no value that sorts last, and many that are equivalent.
struct by_remainder {
  static constexpr bool runs_on_cpu = true;
  int divisor;

  WEFT_FN bool operator()(int a, int b) const { return a % divisor < b % divisor; }
};

/// Where each key comes from, after a stable sort of `count` of them from `offset` on.
template <class Key, class Compare>
vector<int> stable_order(const vector<Key>& keys, index_t offset, index_t count, const Compare& compare) {
  vector<int> order = testing::iota<int>(ssize(keys));
  stable_sort(order.begin() + offset, order.begin() + offset + count,
              [&](int a, int b) { return compare(keys[a], keys[b]); });
  return order;
}

template <class T>
vector<T> permuted(const vector<T>& values, const vector<int>& order) {
  return tabulate<T>(ssize(order), [&](index_t i) { return values[order[i]]; });
}

vector<uint32_t> bits_of(const vector<float>& numbers) {
  return tabulate<uint32_t>(ssize(numbers), [&](index_t i) { return bit_cast<uint32_t>(numbers[i]); });
}

/// With both zeros, which are equivalent but can be told apart.
vector<float> signed_floats(index_t size) {
  return tabulate<float>(size, [](index_t i) { return scattered(i, 50) * (i % 3 == 0 ? -0.5 : 0.5); });
}

vector<uint8_t> random_bytes(index_t size) {
  return tabulate<uint8_t>(size, [](index_t i) { return scattered(i, 256); });
}

flow sort_downwards(const array_ref<uint8_t>& keys) {
  return sort(keys, [] WEFT_FN(uint8_t a, uint8_t b) { return a > b; });
}

} // namespace

static_assert(weft::detail::sorts_by_radix<int, weft::detail::no_values,
                                           decltype(weft::detail::recognise_order<int>(less<>{}))>);
static_assert(weft::detail::sorts_by_radix<float, int,
                                           decltype(weft::detail::recognise_order<float>(greater<float>{}))>);
// This one compares the keys after converting them.
static_assert(
    !weft::detail::sorts_by_radix<float, int, decltype(weft::detail::recognise_order<float>(less<int>{}))>);

TEST_CASE("sort orders any number of keys, ascending or by a lambda") {
  for (const index_t size : algorithm_sizes()) {
    CAPTURE(size);
    vector<uint8_t> expected = random_bytes(size);
    const buffer<uint8_t> up(test_device(), expected);
    const buffer<uint8_t> down(test_device(), expected);
    run_once(parallel(sort(up), sort_downwards(down)));
    sort(expected.begin(), expected.end()); // NOLINT(modernize-use-ranges): weft's must not hide this one.
    CHECK(up.to_host() == expected);
    ranges::reverse(expected);
    CHECK(down.to_host() == expected);
  }
}

TEST_CASE("sort_by_key is stable, and its radix sort agrees with the comparison") {
  for (const index_t size : algorithm_sizes()) {
    CAPTURE(size);
    const vector<float> floats = signed_floats(size);
    const auto integers = tabulate<int>(size, [](index_t i) { return scattered(i, 1'000'000); });
    const buffer<float> float_keys(test_device(), floats);
    const buffer<int> integer_keys(test_device(), integers);
    const buffer<int> float_origins(test_device(), testing::iota<int>(size));
    const buffer<int> integer_origins(test_device(), testing::iota<int>(size));
    run_once(sort_by_key(float_keys, float_origins, greater<>{}) >>
             sort_by_key(integer_keys, integer_origins, by_remainder{7}));

    const vector<int> float_order = stable_order(floats, 0, size, greater<>{});
    CHECK(float_origins.to_host() == float_order);
    CHECK(bits_of(float_keys.to_host()) == bits_of(permuted(floats, float_order)));
    const vector<int> integer_order = stable_order(integers, 0, size, by_remainder{7});
    CHECK(integer_origins.to_host() == integer_order);
    CHECK(integer_keys.to_host() == permuted(integers, integer_order));
  }
}

TEST_CASE("the standard orders put NaNs beyond the infinities, by their sign") {
  const float nan = numeric_limits<float>::quiet_NaN();
  const float infinity = numeric_limits<float>::infinity();
  const buffer<float> keys(test_device(), {-nan, 1, nan, -infinity, infinity, 9});
  const buffer<int> origins(test_device(), testing::iota<int>(6));
  const var<index_t> count(test_device(), 5);
  run_once(sort_by_key(array_ref<float>(keys.slice(0, count)), origins.slice(0, 5), greater<>{}));
  CHECK(origins.to_host() == vector{2, 4, 1, 3, 0, 5});
}

TEST_CASE("a slice that the device places and sizes is sorted, and nothing around it") {
  const index_t size = 9001;
  const vector<float> floats = signed_floats(size);
  const auto integers = tabulate<int>(size, [](index_t i) { return scattered(i, 1000); });
  const buffer<float> float_keys(test_device(), size);
  const buffer<int> integer_keys(test_device(), size);
  const buffer<uint8_t> bytes(test_device(), size);
  const buffer<int> float_origins(test_device(), size);
  const buffer<int> integer_origins(test_device(), size);
  const var<index_t> offset(test_device());
  const var<index_t> count(test_device());
  const program sorter =
      compile(test_device(),
              sort_by_key(float_keys.slice(offset, count), float_origins.slice(offset, count), greater<>{}) >>
                  sort_by_key(integer_keys.slice(offset, count), integer_origins.slice(offset, count),
                              by_remainder{7}) >>
                  sort(bytes.slice(offset, count)));

  for (const auto& [first, length] :
       vector<pair<index_t, index_t>>{{0, 0}, {size, 0}, {7, 1}, {3, 40}, {1001, 5003}, {0, size}}) {
    INFO(length, " elements from ", first);
    offset.set(first);
    count.set(length);
    float_keys.copy_from(floats);
    integer_keys.copy_from(integers);
    bytes.copy_from(random_bytes(size));
    float_origins.copy_from(testing::iota<int>(size));
    integer_origins.copy_from(testing::iota<int>(size));
    sorter.run();

    const vector<int> float_order = stable_order(floats, first, length, greater<>{});
    CHECK(float_origins.to_host() == float_order);
    CHECK(bits_of(float_keys.to_host()) == bits_of(permuted(floats, float_order)));
    const vector<int> integer_order = stable_order(integers, first, length, by_remainder{7});
    CHECK(integer_origins.to_host() == integer_order);
    CHECK(integer_keys.to_host() == permuted(integers, integer_order));
    CHECK(bytes.to_host() ==
          permuted(random_bytes(size), stable_order(random_bytes(size), first, length, less<>{})));
  }
}

TEST_CASE("sorts run two loops deep") {
  const auto shuffled = tabulate<int>(1000, [](index_t i) { return i * 37 % 1000; });
  const buffer<int> start(test_device(), shuffled);
  const buffer<int> keys(test_device(), 1000);
  const buffer<int> values(test_device(), 1000);
  const buffer<uint8_t> start_bytes(test_device(), {3, 1, 2});
  const buffer<uint8_t> bytes(test_device(), 3);
  const var<int> right(test_device());
  const auto in_place = [] WEFT_FN(int value, index_t i) { return value == i ? value + 1 : 0; };
  const var<int> total(test_device());
  under_each_setting(
      assign(right, 0) >>
          two_loops_deep(copy(start, keys) >> copy(start, values) >> copy(start_bytes, bytes) >>
                         sort_by_key(keys, values, by_remainder{1000}) >> sort(bytes) >>
                         sum(total, in(values), position, in_place) >> assign(right, right + total)),
      [&](const program& compiled) {
        compiled.run();
        CHECK(right.get() == 6 * 500'500);
        CHECK(bytes.to_host() == vector<uint8_t>{1, 2, 3});
      });
}

TEST_CASE("sort_by_key wants one value for each key, in another array") {
  const buffer<int> keys(test_device(), {3, 2, 1});
  const buffer<int> values(test_device(), 4);
  const by_remainder order{7};
  CHECK_ERROR(run_once(sort_by_key(keys, values, order)), usage_error, "3 and 4 elements");
  CHECK_ERROR(run_once(sort_by_key(keys, keys, order)), usage_error, "arguments 1 and 2 overlap");

  const var<index_t> count(test_device(), 2);
  const program sorter =
      compile(test_device(), sort_by_key(keys, array_ref<int>(values.slice(0, count)), order));
  CHECK_ERROR(sorter.run(), device_error, "one value for each key");
  count.set(3);
  sorter.run();
  CHECK(keys.to_host() == vector{1, 2, 3});
}

TEST_CASE("both sorts take more than 2^32 keys on a GPU" * uninstrumented()) {
  const buffer<uint8_t> keys(test_device(), large_size());
  const var<index_t> wrong(test_device());
  const auto shuffle = each(out(keys), position, [] WEFT_FN(uint8_t& key, index_t i) { key = i * 37 % 256; });
  const auto misplaced = [] WEFT_FN(uint8_t key, index_t i, index_t of_each, int inverted) {
    return (key ^ inverted) != i / of_each;
  };
  const auto wrong_after = [&](const flow& sorting, int inverted) {
    run_once(shuffle >> sorting >> sum(wrong, in(keys), position, large_size() / 256, inverted, misplaced));
    return wrong.get();
  };
  CHECK(wrong_after(sort(keys), 0) == 0);
  CHECK(wrong_after(sort_downwards(keys), 255) == 0);
}

TEST_CASE("a comparator that holds a pointer sees what the step before wrote there") {
  const index_t size = 5000;
  const buffer<int> ranks(test_device(), size);
  const buffer<int> order(test_device(), size);
  const int* const rank_of = ranks.data();
  const flow work = each(out(order), position, [] WEFT_FN(int& at, int i) { at = i; }) >>
                    each(out(ranks), position, [] WEFT_FN(int& rank, int i) { rank = -i; }) >>
                    sort(order, [=] WEFT_FN(int left, int right) { return rank_of[left] < rank_of[right]; });
  under_each_setting(work, [&](const program& compiled) {
    ranks.copy_from(iota<int>(size));
    compiled.run();
    CHECK(order.to_host() == tabulate<int>(size, [&](index_t i) { return size - 1 - i; }));
  });
  const flow by_rank =
      sort(order, [=] WEFT_FN(int left, int right) { return rank_of[left] < rank_of[right]; });
  CHECK(refusal(parallel(by_rank, fill(ranks, 0))) == doctest::Contains("holds a pointer"));
  CHECK(refusal(parallel(sort(order), fill(ranks, 0))) == "accepted");
}
