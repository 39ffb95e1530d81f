#pragma once

#include <weft/dsl/reduce.hpp>
#include <weft/lowering/detail/binding.hpp>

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

  template <class T>
  WEFT_DETAIL_INLINE extremum<T> operator()(const extremum<T>& left, const extremum<T>& right) const {
    // No short circuits: one thread combines the warps' results, and would wait at each branch.
    const int earlier = left.index < right.index ? 1 : 0;
    const int better = beats(left.value, right.value) | (earlier & (1 ^ beats(right.value, left.value)));
    const bool left_wins = ((right.index < 0 ? 1 : 0) | ((left.index < 0 ? 0 : 1) & better)) != 0;
    return {.value = left_wins ? left.value : right.value, .index = left_wins ? left.index : right.index};
  }

private:
  /// 1 or 0.
  template <class T>
  static WEFT_DETAIL_INLINE int beats(const T& challenger, const T& holder) {
    if constexpr (std::is_floating_point_v<T>) {
      const bool holds = Larger ? challenger <= holder : holder <= challenger;
      return (holds ? 0 : 1) &
             (holder == holder ? 1 : 0); // NOLINT(misc-redundant-expression): false of a NaN.
    } else {
      const bool wins = Larger ? holder < challenger : challenger < holder;
      return wins ? 1 : 0;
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
                               decltype(typename given::parameters{} + parameter_list<position_input>{}),
                               typename given::operations>;
    call.arguments.push_back(to_argument(position).content);
    call.arguments.push_back(make_argument(constant(keep_extremum<Larger>{})));
    call.arguments.push_back(make_argument(constant(extremum<T>{})));
    return call_step<reduction, extremum<T>, keep_extremum<Larger>>(
        syntax_kind::reduce, located{std::move(call.arguments)}, value_as<extremum<T>>(target));
  }
}

struct value_member {
  template <class T>
  WEFT_DETAIL_INLINE T operator()(const extremum<T>& found) const {
    return found.value;
  }
};

struct index_member {
  template <class T>
  WEFT_DETAIL_INLINE index_t operator()(const extremum<T>& found) const {
    return found.index;
  }
};

} // namespace detail

/// `argmax(target, arguments..., f)` is `maximum` that also tells where. The lowest index wins a tie.
template <class T, class... Arguments>
auto argmax(const var<extremum<T>>& target, const Arguments&... arguments) {
  return detail::extremum_step<true>(target, arguments...);
}

/// The same for the smallest result.
template <class T, class... Arguments>
auto argmin(const var<extremum<T>>& target, const Arguments&... arguments) {
  return detail::extremum_step<false>(target, arguments...);
}

/// The members of `found` as scalars, for later steps.
template <class T>
auto extremum_value(const var<extremum<T>>& found) {
  return detail::lift<detail::value_member>(found);
}
template <class T>
auto extremum_index(const var<extremum<T>>& found) {
  return detail::lift<detail::index_member>(found);
}

} // namespace weft
