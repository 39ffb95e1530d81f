#pragma once

#include <weft/algorithms/detail/array_operand.hpp>
#include <weft/algorithms/detail/cub_sort.hpp>

#include <algorithm>
#include <functional>
#include <source_location>
#include <utility>
#include <vector>

namespace weft {
namespace detail {

/// A key of an array that the device sizes, or else padding.
template <class Key>
struct padded_key {
  Key key;
  bool is_padding;
};

/// Puts padding last, and shows the user's comparator none of it.
template <class Key, class Compare>
struct padding_last {
  typed_function<bool, Key, Compare> precedes;

  WEFT_DETAIL_INLINE bool operator()(const padded_key<Key>& left, const padded_key<Key>& right) const {
    return !left.is_padding && (right.is_padding || precedes(left.key, right.key));
  }
};

template <class Key>
__global__ void pad_keys(array_operand<const Key> keys, padded_key<Key>* padded, index_t count) {
  for (index_t i = first_index(); i < count; i += index_stride())
    padded[i] = {.key = i < keys.size() ? keys.data()[i] : Key{}, .is_padding = i >= keys.size()};
}

/// Copies back what comes before the padding. `Sorted` is `Key` or `padded_key<Key>`.
template <class Sorted, class Key, class Value>
__global__ void remove_padding(const Sorted* sorted_keys, const Value* sorted_values, array_operand<Key> keys,
                               array_operand<Value> values, failure_flag mismatch) {
  const index_t size = keys.size();
  if (values.size() != size) {
    mismatch.raise();
    return;
  }
  for (index_t i = first_index(); i < size; i += index_stride()) {
    if constexpr (std::is_same_v<Sorted, Key>)
      keys.data()[i] = sorted_keys[i];
    else
      keys.data()[i] = sorted_keys[i].key;
    if constexpr (has_values<Value>)
      values.data()[i] = sorted_values[i];
  }
}

/// Operands: the keys, the values if there are any, and the comparator.
template <class Key, class Value, class Compare>
class sort_step final : public algorithm_step {
public:
  sort_step() : algorithm_step(has_values<Value> ? "sort_by_key" : "sort", runs_on_cpu<Compare>, false) {}

  void run_on_host([[maybe_unused]] const native_call& call) const override {
    if constexpr (runs_on_cpu<Compare>) {
      const auto& compare = call.operands[compare_at].as<Compare>();
      const array_operand<Key> keys(call.operands[0]);
      const array_operand<Value> values(call.operands[values_at]);
      if constexpr (!has_values<Value>)
        std::stable_sort(keys.begin(), keys.end(), std::cref(compare));
      else if (keys.size() == values.size())
        sort_pairs(keys.data(), values.data(), keys.size(), compare);
      else
        failure_flag(call).raise();
    }
  }

private:
  /// Without values, the keys stand in for them wherever only a size is needed.
  static constexpr int values_at = has_values<Value> ? 1 : 0;
  static constexpr int compare_at = values_at + 1;

  static void sort_pairs(Key* keys, Value* values, index_t size, const Compare& compare) {
    using pair = std::pair<Key, Value>;
    std::vector<pair> pairs;
    pairs.reserve(size);
    for (index_t i = 0; i < size; ++i)
      pairs.emplace_back(keys[i], values[i]);
    std::stable_sort(pairs.begin(), pairs.end(),
                     [&](const pair& left, const pair& right) { return compare(left.first, right.first); });
    for (index_t i = 0; i < size; ++i) {
      keys[i] = pairs[i].first;
      values[i] = pairs[i].second;
    }
  }

  void check(const native_call& call) const override {
    check_sizes(call.operands[0], call.operands[values_at], 0, "give it one value for each key");
  }

  void enqueue(recorder& gpu, const native_call& call) const override {
    const auto& compare = call.operands[compare_at].as<Compare>();
    const array_operand<Key> keys(call.operands[0]);
    const array_operand<Value> values(call.operands[values_at]);
    const index_t room = std::min(keys.capacity(), values.capacity());
    if (keys.fixed() && values.fixed()) {
      detail::cub_sort(gpu, keys.data(), values.data(), room, compare);
      return;
    }
    Value* padded_values = nullptr;
    if constexpr (has_values<Value>)
      padded_values = padded_copy<Value>(gpu, call.operands[values_at], room);
    const auto sort_padded = [&]<class Sorted>(Sorted* padded_keys, const auto& order) {
      detail::cub_sort(gpu, padded_keys, padded_values, room, order);
      gpu.launch(remove_padding<Sorted, Key, Value>, room, padded_keys, padded_values, keys, values,
                 failure_flag(call));
    };
    if constexpr (sorts_by_radix<Key, Value, Compare>) {
      // The sort is stable, so the padding also stays behind keys that equal it.
      sort_padded(padded_copy<Key>(gpu, call.operands[0], room, Compare::template last<Key>()), compare);
    } else {
      auto* const padded_keys = gpu.take<padded_key<Key>>(room);
      gpu.launch(pad_keys<Key>, room, array_operand<const Key>(call.operands[0]), padded_keys, room);
      sort_padded(padded_keys, padding_last<Key, Compare>{{compare}});
    }
  }
};

} // namespace detail

/// Sorts `keys` in place. `compare(a, b)` says whether `a` goes before `b`, and equivalent keys keep their
/// order. A standard `less` or `greater` on numbers gives a radix sort, and anything else a merge sort.
template <array_like Keys, class Compare = std::less<>>
detail::native_expression sort(const Keys& keys, const Compare& compare = {},
                               std::source_location location = std::source_location::current()) {
  using key = typename Keys::value_type;
  auto order = detail::recognise_order<key>(compare);
  return detail::make_algorithm<detail::sort_step<key, detail::no_values, decltype(order)>>(
      false, {}, location, weft::updates(weft::view(keys), location),
      detail::function_argument<key, key>(order));
}

/// Sorts `keys` as `sort` does, and moves each of `values` with its key.
template <array_like Keys, array_like Values, class Compare = std::less<>>
detail::native_expression sort_by_key(const Keys& keys, const Values& values, const Compare& compare = {},
                                      std::source_location location = std::source_location::current()) {
  using key = typename Keys::value_type;
  auto order = detail::recognise_order<key>(compare);
  const auto sorted = weft::updates(weft::view(keys), location);
  const auto moved = weft::updates(weft::view(values), location);
  return detail::make_algorithm<detail::sort_step<key, typename Values::value_type, decltype(order)>>(
      !detail::is_fixed(sorted.content) || !detail::is_fixed(moved.content),
      "the keys and the values differ in size; give it one value for each key", location, sorted, moved,
      detail::function_argument<key, key>(order));
}

} // namespace weft
