#pragma once

#include <weft/dsl/data/var.hpp>
#include <weft/dsl/steps/call_step.hpp>
#include <weft/dsl/steps/groups.hpp>

#include <limits>
#include <type_traits>

namespace weft {
namespace detail {

template <class T>
void as_target(const var<T>&);
template <class T>
  requires(!std::is_const_v<T>)
void as_target(const element<T>&);
template <class T>
void as_target(const grouped_target<T>&);

/// One of weft's own types, so that a program's functions of these names still take the rest.
template <class Target>
concept target_like =
    std::is_base_of_v<value_holder, Target> || requires(const Target& target) { detail::as_target(target); };

template <class Target>
void check_target() {
  static_assert(
      requires(const Target& target) { detail::as_target(target); },
      "weft: a reduction's target is a var, an element b[i] that is not const, or an array under by_row, "
      "by_column "
      "or by_segment");
}

template <class T, class Function, class... Parameters>
narrowing result_narrowing(parameter_list<Parameters...> /*all*/) {
  if constexpr (whole_number<T>)
    return ask<runs_on_cpu<Function>, result_for<T, Function, received<Parameters>...>>({});
  else
    return {};
}

template <class Target, class Combine, class... Arguments>
step reduce_step(const Target& target, const Combine& combine, const typename Target::value_type& identity,
                 const Arguments&... arguments) {
  using total = typename Target::value_type;
  check_target<Target>();
  if constexpr ((is_argument<Arguments> && ...)) {
    return detail::reduce_step(target, combine, identity, arguments..., pass_through{});
  } else {
    auto call = detail::parse_call(arguments...);
    using given = decltype(call);
    call.arguments.all.front().narrows =
        result_narrowing<total, typename given::function>(typename given::parameters{});
    call.arguments.add(make_argument(constant(combine)));
    call.arguments.add(make_argument(constant(identity)));
    if constexpr (device_scalar<Target>) {
      return call_step<reduction, total, Combine>(syntax_kind::reduce, std::move(call), value_of(target));
    } else {
      const auto& function = call.closure();
      return step(
          target.make_step(std::move(call.arguments), combine, function, typename given::parameters{}));
    }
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
/// results combined. That is a var, an element `b[i]`, or an array under `by_row`, `by_column` or
/// `by_segment`. `combine` must be associative and commutative. With one argument, `f` may be left out.
template <detail::target_like Target, class Combine, class First, class... Rest>
detail::step reduce(const Target& target, const Combine& combine,
                    const detail::lossless<typename Target::value_type>& identity, const First& first,
                    const Rest&... rest) {
  return detail::reduce_step(target, combine, identity, first, rest...);
}

/// `reduce` with `+`.
template <detail::target_like Target, class... Arguments>
detail::step sum(const Target& target, const Arguments&... arguments) {
  using total = typename Target::value_type;
  return detail::reduce_step(target, cuda::std::plus<total>{}, total{}, arguments...);
}

/// `reduce` to the largest result. Any NaN gives NaN, and no elements give the lowest value or -infinity.
template <detail::target_like Target, class... Arguments>
detail::step maximum(const Target& target, const Arguments&... arguments) {
  return detail::reduce_step(target, detail::keep_extreme<true>{},
                             detail::extreme_identity<typename Target::value_type, true>(), arguments...);
}

/// `reduce` to the smallest result. Any NaN gives NaN, and no elements give the highest value or infinity.
template <detail::target_like Target, class... Arguments>
detail::step minimum(const Target& target, const Arguments&... arguments) {
  return detail::reduce_step(target, detail::keep_extreme<false>{},
                             detail::extreme_identity<typename Target::value_type, false>(), arguments...);
}

} // namespace weft
