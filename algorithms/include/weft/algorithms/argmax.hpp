#pragma once

#include <weft/dsl/steps/reduce.hpp>

#include <cstdint>
#include <type_traits>
#include <utility>

namespace weft {

/// What `argmax` and `argmin` find. With no elements, `index` is -1.
template <class T>
struct extremum {
  T value{};
  index_t index = -1;
};

namespace detail {

/// A NaN beats any number, as it does in `maximum`. The lower index breaks a tie, which makes this
/// commutative.
template <bool Larger>
struct keep_extremum {
  static constexpr bool runs_on_cpu = true;

  /// By value, or the compiler would choose between addresses and load again.
  template <class T>
  WEFT_DETAIL_INLINE extremum<T> operator()(extremum<T> left, extremum<T> right) const {
    // Unsigned, the index of no element is the highest. The later of the two has to beat the earlier.
    const bool in_order = static_cast<std::uint64_t>(left.index) < static_cast<std::uint64_t>(right.index);
    const bool both_found = (left.index | right.index) >= 0;
    const T earlier = in_order ? left.value : right.value;
    const T later = in_order ? right.value : left.value;
    const bool left_wins = in_order != (beats(later, earlier) && both_found);
    return {.value = left_wins ? left.value : right.value, .index = left_wins ? left.index : right.index};
  }

private:
  template <class T>
  static WEFT_DETAIL_INLINE bool beats(const T& challenger, const T& holder) {
    if constexpr (floating<T>) {
      const bool holds = Larger ? comparable(challenger) <= comparable(holder)
                                : comparable(holder) <= comparable(challenger);
      return !is_nan(holder) && !holds;
    } else {
      return Larger ? holder < challenger : challenger < holder;
    }
  }
};

/// Pairs a function's result with the position. It has the function's layout, so one operand serves as both.
template <class T, class Function, class... Parameters>
struct with_index {
  static constexpr bool runs_on_cpu = weft::runs_on_cpu<Function>;
  Function function;

  WEFT_DETAIL_INLINE extremum<T> operator()(received<Parameters>... arguments, index_t index) const {
    static_assert(fits<Function, Parameters...>);
    using result = std::remove_cvref_t<decltype(function(arguments...))>;
    check_keeps_fraction<result, T>();
    static_assert(!may_not_fit<result, T>, "weft: the target cannot hold every value that is compared; use a "
                                           "var<extremum<T>> of the elements' or the function's type");
    return {.value = static_cast<T>(function(arguments...)), .index = index};
  }
};

template <bool Larger, class T, class... Arguments>
auto extremum_step(const var<extremum<T>>& target, const Arguments&... arguments) {
  if constexpr ((is_argument<Arguments> && ...)) {
    return detail::extremum_step<Larger>(target, arguments..., pass_through{});
  } else {
    auto call = detail::parse_call(arguments...);
    using given = decltype(call);
    using located = invocation<typename given::template operation<with_index, T>,
                               decltype(typename given::parameters{} + parameter_list<position_input>{})>;
    call.arguments.add(to_argument(position).content);
    call.arguments.add(make_argument(constant(keep_extremum<Larger>{})));
    call.arguments.add(make_argument(constant(extremum<T>{})));
    return call_step<reduction, extremum<T>, keep_extremum<Larger>>(
        syntax_kind::reduce, located{std::move(call.arguments)}, value_as<extremum<T>>(target));
  }
}

} // namespace detail

/// `argmax(target, arguments..., f)` is `maximum` that also tells where. The lowest index wins a tie.
template <class T, class... Arguments>
detail::step argmax(const var<extremum<T>>& target, const Arguments&... arguments) {
  return detail::extremum_step<true>(target, arguments...);
}

/// The same for the smallest result.
template <class T, class... Arguments>
detail::step argmin(const var<extremum<T>>& target, const Arguments&... arguments) {
  return detail::extremum_step<false>(target, arguments...);
}

/// The members of `found` as scalars, for later steps.
template <class T>
auto extremum_value(const var<extremum<T>>& found) {
  return found.member(&extremum<T>::value);
}
template <class T>
auto extremum_index(const var<extremum<T>>& found) {
  return found.member(&extremum<T>::index);
}

} // namespace weft
