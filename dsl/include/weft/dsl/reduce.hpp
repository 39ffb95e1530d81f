#pragma once

#include <weft/dsl/detail/call_step.hpp>
#include <weft/dsl/var.hpp>

#include <limits>
#include <type_traits>

namespace weft {
namespace detail {

struct pass_through {
  static constexpr bool runs_on_cpu = true;

  template <class T>
  WEFT_DETAIL_INLINE T operator()(const T& element) const {
    return element;
  }
};

template <class T, class Function, class... Parameters>
narrowing result_narrowing(parameter_list<Parameters...> /*all*/) {
  if constexpr (whole_number<T>)
    return ask<runs_on_cpu<Function>, result_for<T, Function, received<Parameters>...>>({});
  else
    return {};
}

template <class T, class Combine, class... Arguments>
auto reduce_step(const var<T>& target, const Combine& combine, const T& identity,
                 const Arguments&... arguments) {
  if constexpr ((is_argument<Arguments> && ...)) {
    return detail::reduce_step(target, combine, identity, arguments..., pass_through{});
  } else {
    auto call = detail::parse_call(arguments...);
    using given = decltype(call);
    call.arguments.all.front().narrows =
        result_narrowing<T, typename given::function>(typename given::parameters{});
    call.arguments.add(make_argument(constant(combine)));
    call.arguments.add(make_argument(constant(identity)));
    return call_step<reduction, T, Combine>(syntax_kind::reduce, std::move(call), value_as<T>(target));
  }
}

template <class T, bool Larger>
constexpr T extreme_identity() {
  using limits = std::numeric_limits<T>;
  static_assert(limits::is_specialized || short_float<T>,
                "weft: maximum and minimum need a type with numeric_limits; use "
                "reduce(target, op, identity, ...) for others");
  if constexpr (short_float<T>)
    return T(extreme_identity<float, Larger>());
  else if constexpr (limits::has_infinity)
    return Larger ? -limits::infinity() : limits::infinity();
  else
    return Larger ? limits::lowest() : limits::max();
}

} // namespace detail

/// `reduce(target, combine, identity, arguments..., f)` calls `f` as `each` does, and sets `target` to the
/// results combined. `combine` must be associative and commutative. With one argument, `f` may be left out.
template <class T, class Combine, class First, class... Rest>
auto reduce(const var<T>& target, const Combine& combine, const detail::lossless<T>& identity,
            const First& first, const Rest&... rest) {
  return detail::reduce_step<T>(target, combine, identity, first, rest...);
}

/// `reduce` with `+`.
template <class T, class... Arguments>
auto sum(const var<T>& target, const Arguments&... arguments) {
  return detail::reduce_step(target, cuda::std::plus<T>{}, T{}, arguments...);
}

/// `reduce` to the largest result. Any NaN gives NaN, and no elements give the lowest value or -infinity.
template <class T, class... Arguments>
auto maximum(const var<T>& target, const Arguments&... arguments) {
  return detail::reduce_step(target, detail::keep_extreme<true>{}, detail::extreme_identity<T, true>(),
                             arguments...);
}

/// `reduce` to the smallest result. Any NaN gives NaN, and no elements give the highest value or infinity.
template <class T, class... Arguments>
auto minimum(const var<T>& target, const Arguments&... arguments) {
  return detail::reduce_step(target, detail::keep_extreme<false>{}, detail::extreme_identity<T, false>(),
                             arguments...);
}

} // namespace weft
