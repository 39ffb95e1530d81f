#pragma once

#include <weft/dsl/scalar.hpp>
#include <weft/dsl/scalar_operators.hpp>

#include <cmath>
#include <type_traits>

namespace weft {

namespace detail {

/// Whether `given` may not fit the `Parameter`. Unless that is `Visible` to the host, it could be any
/// integer.
template <bool Visible, class Parameter, class S>
bool may_misfit([[maybe_unused]] const S& given) {
  if constexpr (!integer_like<type_of<S>>)
    return false;
  else if constexpr (Visible && device_scalar<S>)
    return Parameter::narrower_type().size != 0;
  else if constexpr (Visible)
    return Parameter::narrower_type().size != 0 && !Parameter::narrower_type().holds(as_integer(given));
  else if constexpr (device_scalar<S>)
    return true;
  else
    return is_negative(as_integer(given)) || as_integer(given) > INT8_MAX;
}

template <class Called, class Function, std::size_t... Index, class... Arguments>
bool may_narrow(std::index_sequence<Index...> /*all*/, const Arguments&... arguments) {
  return (may_misfit<runs_on_cpu<Function>, typename Called::template parameter<Index>>(arguments) || ...);
}

} // namespace detail

/// `static_cast<T>` on the device.
template <class T, scalar_like S>
auto cast(const S& source) {
  return detail::lift<detail::convert_to<T>>(source);
}

/// `condition ? then : otherwise` on the device. Only the chosen side is evaluated.
template <scalar_like Condition, scalar_like Then, scalar_like Else>
auto where(const Condition& condition, const Then& then, const Else& otherwise) {
  using namespace detail;
  using result = std::common_type_t<type_of<Then>, type_of<Else>>;
  return scalar<chosen<result, code_of<Condition>, code_of<Then>, code_of<Else>>>(
      joined_terms(condition, then, otherwise));
}

/// `function(arguments...)` on the device. The function must be pure, since each thread block may call it.
/// A `__device__` lambda hides its result type from the host: name it, as in `call<double>(f, x)`.
template <class Result = void, class Function, scalar_like... Arguments>
auto call(const Function& function, const Arguments&... arguments) {
  using namespace detail;
  if constexpr (std::is_void_v<Result>) {
    static_assert(!is_device_lambda<Function>, "weft: host code cannot see what a __device__ lambda returns; "
                                               "write call<T>(f, ...), or make the lambda WEFT_FN");
    using deduced = std::decay_t<std::invoke_result_t<const Function&, type_of<Arguments>...>>;
    static_assert(!std::is_void_v<deduced>,
                  "weft: call(f, ...) needs a result; use once(..., f) for effects");
    return weft::call<deduced>(function, arguments...);
  } else {
    using code = called<Result, Function, code_of<Arguments>...>;
    term data = join(leaf_term(constant(function)), joined_terms(arguments...));
    data.can_fail =
        data.can_fail || may_narrow<code, Function>(std::index_sequence_for<Arguments...>{}, arguments...);
    return scalar<code>(std::move(data));
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define WEFT_DETAIL_MATHS(name)                                                                              \
  namespace detail {                                                                                         \
  struct name##_function {                                                                                   \
    template <class... T>                                                                                    \
    WEFT_DETAIL_INLINE auto operator()(T... values) const {                                                  \
      return std::name(static_cast<real_type<T...>>(values)...);                                             \
    }                                                                                                        \
  };                                                                                                         \
  }                                                                                                          \
  template <scalar_like... S>                                                                                \
    requires(detail::device_scalar<S> || ...)                                                                \
  auto name(const S&... arguments) {                                                                         \
    return detail::lift<detail::name##_function>(arguments...);                                              \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace detail {

/// The type in which <cmath> computes. Its own mixed overloads are not all device functions.
template <class... T>
using real_type = std::conditional_t<(std::is_same_v<T, float> && ...), float, double>;

struct magnitude {
  template <class T>
  WEFT_DETAIL_INLINE auto operator()(T number) const {
    if constexpr (std::is_floating_point_v<T>)
      return std::fabs(number);
    else if constexpr (std::is_signed_v<T>)
      return number < 0 ? -number : +number;
    else
      return number;
  }
};

template <bool Larger>
struct extreme {
  template <class Left, class Right>
  WEFT_DETAIL_INLINE auto operator()(const Left& left, const Right& right) const {
    using common = std::common_type_t<Left, Right>;
    const common kept = keep_extreme<Larger>{}(static_cast<common>(left), static_cast<common>(right));
    if constexpr (may_not_fit<Left, common> || may_not_fit<Right, common>) {
      // The common type is unsigned. The larger operand always fits it, and the smaller its signed twin.
      using result = std::conditional_t<Larger, common, std::make_signed_t<common>>;
      if (!is_negative(left) && !is_negative(right))
        return static_cast<result>(kept);
      return is_negative(left) == Larger ? static_cast<result>(right) : static_cast<result>(left);
    } else {
      return kept;
    }
  }
};

} // namespace detail

// The functions of <cmath>, on device scalars.
WEFT_DETAIL_MATHS(sqrt)
WEFT_DETAIL_MATHS(cbrt)
WEFT_DETAIL_MATHS(exp)
WEFT_DETAIL_MATHS(exp2)
WEFT_DETAIL_MATHS(log)
WEFT_DETAIL_MATHS(log2)
WEFT_DETAIL_MATHS(log10)
WEFT_DETAIL_MATHS(pow)
WEFT_DETAIL_MATHS(hypot)
WEFT_DETAIL_MATHS(sin)
WEFT_DETAIL_MATHS(cos)
WEFT_DETAIL_MATHS(tan)
WEFT_DETAIL_MATHS(asin)
WEFT_DETAIL_MATHS(acos)
WEFT_DETAIL_MATHS(atan)
WEFT_DETAIL_MATHS(atan2)
WEFT_DETAIL_MATHS(sinh)
WEFT_DETAIL_MATHS(cosh)
WEFT_DETAIL_MATHS(tanh)
WEFT_DETAIL_MATHS(floor)
WEFT_DETAIL_MATHS(ceil)
WEFT_DETAIL_MATHS(round)
WEFT_DETAIL_MATHS(trunc)
WEFT_DETAIL_MATHS(fabs)
WEFT_DETAIL_MATHS(fmin)
WEFT_DETAIL_MATHS(fmax)
WEFT_DETAIL_MATHS(fmod)
WEFT_DETAIL_MATHS(copysign)
WEFT_DETAIL_MATHS(isnan)
WEFT_DETAIL_MATHS(isinf)
WEFT_DETAIL_MATHS(isfinite)
#undef WEFT_DETAIL_MATHS

template <detail::device_scalar S>
auto abs(const S& number) {
  return detail::lift<detail::magnitude>(number);
}

/// The smaller or the larger by value, also of a signed and an unsigned integer. A NaN on either side wins.
template <class Left, class Right>
  requires detail::scalar_operands<Left, Right>
auto min(const Left& left, const Right& right) {
  return detail::lift<detail::extreme<false>>(left, right);
}
template <class Left, class Right>
  requires detail::scalar_operands<Left, Right>
auto max(const Left& left, const Right& right) {
  return detail::lift<detail::extreme<true>>(left, right);
}

// With `using namespace std`, operands of one type would otherwise choose the standard functions.
template <detail::device_scalar S>
auto min(const S& left, const S& right) {
  return detail::lift<detail::extreme<false>>(left, right);
}
template <detail::device_scalar S>
auto max(const S& left, const S& right) {
  return detail::lift<detail::extreme<true>>(left, right);
}

} // namespace weft
