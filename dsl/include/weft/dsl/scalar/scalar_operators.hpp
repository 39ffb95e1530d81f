#pragma once

#include <weft/dsl/scalar/scalar.hpp>

// C++'s operators on device scalars. They stand beside `scalar`, where argument-dependent lookup finds them.
namespace weft::detail {

template <class Left, class Right>
concept scalar_operands =
    (device_scalar<Left> || device_scalar<Right>) && scalar_like<Left> && scalar_like<Right>;

/// The type in which C++ computes with a built-in `T`.
template <class T>
struct promotion : promotion<std::underlying_type_t<T>> {};
template <class T>
  requires std::is_convertible_v<T, int>
struct promotion<T> {
  using type = decltype(T{} + 0);
};

template <class T>
using promoted = typename promotion<T>::type;

/// Whether `Function` of these types is an operation of the language. An enum may have operators of its own.
template <class Function, class... T>
concept built_in_use = (built_in<T> && ...) && std::is_arithmetic_v<std::invoke_result_t<Function, T...>>;

template <class Function, operation Code, bool Swapped = false, class Left, class Right>
auto binary(const Left& left, const Right& right) {
  if constexpr (built_in_use<Function, type_of<Left>, type_of<Right>>) {
    using first = promoted<type_of<Left>>;
    constexpr bool shifts = Code == operation::shift_left || Code == operation::shift_right;
    using common = std::conditional_t<shifts, first, decltype(first{} + promoted<type_of<Right>>{})>;
    using result = std::invoke_result_t<Function, type_of<Left>, type_of<Right>>;
    return scalar<result>(
        converted(combined(Code, data_type_of<common>(), Swapped ? to_value(right) : to_value(left),
                           Swapped ? to_value(left) : to_value(right)),
                  data_type_of<result>()));
  } else {
    return detail::lift<Function>(left, right);
  }
}

// A literal is data here, so the compiler cannot see that the 5 in `unsigned_var < 5` is not negative.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wsign-compare"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are operators and names.
#define WEFT_DETAIL_BINARY_OPERATOR(name, symbol, ...)                                                       \
  struct name {                                                                                              \
    static constexpr bool runs_on_cpu = true;                                                                \
    template <class Left, class Right>                                                                       \
    WEFT_DETAIL_INLINE auto operator()(const Left& left, const Right& right) const {                         \
      return left symbol right;                                                                              \
    }                                                                                                        \
  };                                                                                                         \
  template <class Left, class Right>                                                                         \
    requires scalar_operands<Left, Right>                                                                    \
  auto operator symbol(const Left& left, const Right& right) {                                               \
    return detail::binary<name, __VA_ARGS__>(left, right);                                                   \
  }

#define WEFT_DETAIL_UNARY_FUNCTION(name, symbol)                                                             \
  struct name {                                                                                              \
    static constexpr bool runs_on_cpu = true;                                                                \
    template <class T>                                                                                       \
    WEFT_DETAIL_INLINE auto operator()(const T& operand) const {                                             \
      return symbol operand;                                                                                 \
    }                                                                                                        \
  };
// NOLINTEND(bugprone-macro-parentheses)

WEFT_DETAIL_BINARY_OPERATOR(add, +, operation::add)
WEFT_DETAIL_BINARY_OPERATOR(subtract, -, operation::subtract)
WEFT_DETAIL_BINARY_OPERATOR(multiply, *, operation::multiply)
WEFT_DETAIL_BINARY_OPERATOR(divide, /, operation::divide)
WEFT_DETAIL_BINARY_OPERATOR(modulo, %, operation::remainder)
WEFT_DETAIL_BINARY_OPERATOR(and_bits, &, operation::and_bits)
WEFT_DETAIL_BINARY_OPERATOR(or_bits, |, operation::or_bits)
WEFT_DETAIL_BINARY_OPERATOR(xor_bits, ^, operation::xor_bits)
WEFT_DETAIL_BINARY_OPERATOR(shift_left, <<, operation::shift_left)
WEFT_DETAIL_BINARY_OPERATOR(shift_right, >>, operation::shift_right)
WEFT_DETAIL_BINARY_OPERATOR(is_equal, ==, operation::equal)
WEFT_DETAIL_BINARY_OPERATOR(is_unequal, !=, operation::unequal)
WEFT_DETAIL_BINARY_OPERATOR(is_less, <, operation::less)
WEFT_DETAIL_BINARY_OPERATOR(is_at_most, <=, operation::at_most)
WEFT_DETAIL_BINARY_OPERATOR(is_greater, >, operation::less, true)
WEFT_DETAIL_BINARY_OPERATOR(is_at_least, >=, operation::at_most, true)
WEFT_DETAIL_UNARY_FUNCTION(promote, +)
WEFT_DETAIL_UNARY_FUNCTION(negate, -)
WEFT_DETAIL_UNARY_FUNCTION(invert_bits, ~)
WEFT_DETAIL_UNARY_FUNCTION(invert_truth, !)

#undef WEFT_DETAIL_BINARY_OPERATOR
#undef WEFT_DETAIL_UNARY_FUNCTION
#pragma GCC diagnostic pop

template <device_scalar S>
auto operator+(const S& operand) {
  if constexpr (built_in_use<promote, type_of<S>>)
    return scalar<promoted<type_of<S>>>(value_as<promoted<type_of<S>>>(operand));
  else
    return detail::lift<promote>(operand);
}

template <device_scalar S>
auto operator-(const S& operand) {
  if constexpr (built_in_use<negate, type_of<S>>) {
    using result = promoted<type_of<S>>;
    return scalar<result>(computed(operation::negate, data_type_of<result>(), {value_as<result>(operand)}));
  } else {
    return detail::lift<negate>(operand);
  }
}

template <device_scalar S>
auto operator~(const S& operand) {
  if constexpr (built_in_use<invert_bits, type_of<S>>)
    return +operand ^ ~promoted<type_of<S>>{};
  else
    return detail::lift<invert_bits>(operand);
}

template <device_scalar S>
auto operator!(const S& operand) {
  if constexpr (built_in_use<invert_truth, type_of<S>>)
    return scalar<bool>(negation(value_of(operand)));
  else
    return detail::lift<invert_truth>(operand);
}

template <class Left, class Right>
  requires scalar_operands<Left, Right>
scalar<bool> operator&&(const Left& left, const Right& right) {
  return scalar<bool>(computed(operation::choose, data_type_of<bool>(),
                               {value_as<bool>(left), value_as<bool>(right), constant(false)}));
}

template <class Left, class Right>
  requires scalar_operands<Left, Right>
scalar<bool> operator||(const Left& left, const Right& right) {
  return scalar<bool>(computed(operation::choose, data_type_of<bool>(),
                               {value_as<bool>(left), constant(true), value_as<bool>(right)}));
}

} // namespace weft::detail
