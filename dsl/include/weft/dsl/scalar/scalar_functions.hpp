#pragma once

#include <weft/dsl/scalar/maths.hpp>
#include <weft/dsl/scalar/scalar.hpp>
#include <weft/dsl/scalar/scalar_operators.hpp>

#include <cmath>
#include <limits>
#include <type_traits>

namespace weft {

/// `static_cast<T>` on the device.
template <class T, scalar_like S>
detail::scalar<T> cast(const S& source) {
  return detail::scalar<T>(detail::value_as<T>(source));
}

/// `condition ? then : otherwise` on the device. Only the chosen side is evaluated.
template <scalar_like Condition, scalar_like Then, scalar_like Else>
auto where(const Condition& condition, const Then& then, const Else& otherwise) {
  using namespace detail;
  using result = std::common_type_t<type_of<Then>, type_of<Else>>;
  return scalar<result>(
      computed(operation::choose, data_type_of<result>(),
               {value_as<bool>(condition), value_as<result>(then), value_as<result>(otherwise)}));
}

namespace detail {

template <class Result, class Function, class... Arguments>
struct call_result : std::type_identity<Result> {};

template <class Function, class... Arguments>
struct call_result<void, Function, Arguments...> {
  static_assert(!is_device_lambda<Function>, "weft: host code cannot see what a __device__ lambda returns; "
                                             "write call<T>(f, ...), or make the lambda WEFT_FN");
  using type = std::decay_t<std::invoke_result_t<const Function&, type_of<Arguments>...>>;
  static_assert(!std::is_void_v<type>, "weft: call(f, ...) needs a result; use once(..., f) for effects");
};

} // namespace detail

/// `function(arguments...)` on the device. The function must be pure, since every thread may call it.
/// A `__device__` lambda hides its result type from the host: name it, as in `call<double>(f, x)`.
template <class Result = void, class Function, scalar_like... Arguments>
detail::scalar<typename detail::call_result<Result, Function, Arguments...>::type>
call(const Function& function, const Arguments&... arguments) {
  using namespace detail;
  using result = typename call_result<Result, Function, Arguments...>::type;
  return scalar<result>(
      called(function_of<value_call_of<result, Function, scalar_input<type_of<Arguments>>...>>(),
             {constant(function), to_value(arguments)...},
             parameters_of<Function, const type_of<Arguments>&...>::template narrowings<
                 runs_on_cpu<Function>, is_checked<scalar_input<type_of<Arguments>>>...>()));
}

namespace detail {

/// The type in which <cmath> computes.
template <class... S>
using real_type = std::conditional_t<(std::is_same_v<type_of<S>, float> && ...), float, double>;

/// A type such as a complex number, whose own namespace has its maths functions.
template <class S>
concept has_own_maths =
    std::is_class_v<type_of<S>> && !short_float<type_of<S>> && !std::is_constructible_v<double, type_of<S>>;

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define WEFT_DETAIL_OWN(name)                                                                                \
  struct own_##name {                                                                                        \
    static constexpr bool runs_on_cpu = true;                                                                \
    template <class... T>                                                                                    \
    WEFT_DETAIL_INLINE auto operator()(const T&... numbers) const {                                          \
      return name(numbers...);                                                                               \
    }                                                                                                        \
  };

// Only argument-dependent lookup finds these, since programs use such names for their own things.
#define WEFT_DETAIL_OF_COMPLEX(name)                                                                         \
  WEFT_DETAIL_OWN(name)                                                                                      \
  template <has_own_maths S>                                                                                 \
    requires device_scalar<S>                                                                                \
  auto name(const S& number) {                                                                               \
    return detail::lift<own_##name>(number);                                                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

WEFT_DETAIL_MATHS_OF_ONE(WEFT_DETAIL_OWN)
WEFT_DETAIL_MATHS_OF_TWO(WEFT_DETAIL_OWN)
WEFT_DETAIL_OWN(sqrt)
WEFT_DETAIL_OWN(abs)
WEFT_DETAIL_OF_COMPLEX(real)
WEFT_DETAIL_OF_COMPLEX(imag)
WEFT_DETAIL_OF_COMPLEX(conj)
WEFT_DETAIL_OF_COMPLEX(norm)
WEFT_DETAIL_OF_COMPLEX(arg)

#undef WEFT_DETAIL_OWN
#undef WEFT_DETAIL_OF_COMPLEX

struct short_magnitude {
  static constexpr bool runs_on_cpu = true;

  template <class T>
  WEFT_DETAIL_INLINE T operator()(const T& number) const {
    return T(fabsf(comparable(number)));
  }
};

template <class Own, class... S>
auto maths_call([[maybe_unused]] const function_type& (*function)(bool), const S&... arguments) {
  if constexpr ((has_own_maths<S> || ...)) {
    return detail::lift<Own>(arguments...);
  } else {
    using result = real_type<S...>;
    return scalar<result>(called(function(std::is_same_v<result, float>),
                                 {constant(no_closure{}), value_as<result>(arguments)...}));
  }
}

template <class T, class S>
scalar<T> unary(operation code, const S& number) {
  return scalar<T>(computed(code, data_type_of<T>(), {value_as<T>(number)}));
}

template <bool Larger>
struct extreme {
  static constexpr bool runs_on_cpu = true;

  template <class Left, class Right>
  WEFT_DETAIL_INLINE auto operator()(const Left& left, const Right& right) const {
    using common = std::common_type_t<Left, Right>;
    return keep_extreme<Larger>{}(static_cast<common>(left), static_cast<common>(right));
  }
};

template <bool Larger, class Left, class Right>
auto choose_extreme(const Left& left, const Right& right) {
  if constexpr (built_in<type_of<Left>> && built_in<type_of<Right>>) {
    using common = std::common_type_t<type_of<Left>, type_of<Right>>;
    // If the common type is unsigned, the larger operand always fits it, and the smaller its signed twin.
    constexpr bool keeps_sign =
        !Larger && (may_not_fit<type_of<Left>, common> || may_not_fit<type_of<Right>, common>);
    using result =
        typename std::conditional_t<keeps_sign, std::make_signed<common>, std::type_identity<common>>::type;
    return scalar<result>(extreme_of(Larger, data_type_of<result>(), to_value(left), to_value(right)));
  } else {
    return detail::lift<extreme<Larger>>(left, right);
  }
}

} // namespace detail

// The functions of <cmath>, on device scalars.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define WEFT_DETAIL_OF_ONE(name)                                                                             \
  template <detail::device_scalar S>                                                                         \
  auto name(const S& number) {                                                                               \
    return detail::maths_call<detail::own_##name>(detail::name##_function, number);                          \
  }
#define WEFT_DETAIL_OF_TWO(name)                                                                             \
  template <class Left, class Right>                                                                         \
    requires detail::scalar_operands<Left, Right>                                                            \
  auto name(const Left& left, const Right& right) {                                                          \
    return detail::maths_call<detail::own_##name>(detail::name##_function, left, right);                     \
  }
// NOLINTEND(bugprone-macro-parentheses)
WEFT_DETAIL_MATHS_OF_ONE(WEFT_DETAIL_OF_ONE)
WEFT_DETAIL_MATHS_OF_TWO(WEFT_DETAIL_OF_TWO)
#undef WEFT_DETAIL_OF_ONE
#undef WEFT_DETAIL_OF_TWO

template <detail::device_scalar S>
auto sqrt(const S& number) {
  if constexpr (detail::has_own_maths<S>)
    return detail::lift<detail::own_sqrt>(number);
  else
    return detail::unary<detail::real_type<S>>(detail::operation::square_root, number);
}

template <detail::device_scalar S>
auto fabs(const S& number) {
  return detail::unary<detail::real_type<S>>(detail::operation::absolute, number);
}

template <detail::device_scalar S>
detail::scalar<bool> isnan(const S& number) {
  const auto real = weft::cast<detail::real_type<S>>(number);
  return real != real; // NOLINT(misc-redundant-expression): true of a NaN.
}

template <detail::device_scalar S>
detail::scalar<bool> isinf(const S& number) {
  return weft::fabs(number) == std::numeric_limits<detail::real_type<S>>::infinity();
}

template <detail::device_scalar S>
detail::scalar<bool> isfinite(const S& number) {
  return weft::fabs(number) < std::numeric_limits<detail::real_type<S>>::infinity();
}

template <detail::device_scalar S>
auto abs(const S& number) {
  using namespace detail;
  if constexpr (short_float<type_of<S>>)
    return lift<short_magnitude>(number);
  else if constexpr (!built_in<type_of<S>>)
    return lift<own_abs>(number);
  else if constexpr (data_type_of<type_of<S>>().kind == type_kind::signed_integer || floating<type_of<S>>)
    return unary<promoted<type_of<S>>>(operation::absolute, number);
  else
    return scalar<type_of<S>>(value_of(number));
}

/// The smaller or the larger by value, also of a signed and an unsigned integer. A NaN on either side wins.
template <class Left, class Right>
  requires detail::scalar_operands<Left, Right>
auto min(const Left& left, const Right& right) {
  return detail::choose_extreme<false>(left, right);
}
template <class Left, class Right>
  requires detail::scalar_operands<Left, Right>
auto max(const Left& left, const Right& right) {
  return detail::choose_extreme<true>(left, right);
}

// With `using namespace std`, operands of one type would otherwise choose the standard functions.
template <detail::device_scalar S>
auto min(const S& left, const S& right) {
  return detail::choose_extreme<false>(left, right);
}
template <detail::device_scalar S>
auto max(const S& left, const S& right) {
  return detail::choose_extreme<true>(left, right);
}

} // namespace weft
