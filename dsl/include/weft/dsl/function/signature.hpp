#pragma once

#include <weft/dsl/core/conversions.hpp>

#include <cstddef>
#include <type_traits>
#include <utility>

// What a user's function does to the numbers that it is given. Each parameter is tried with a stand-in that
// converts only to some types. It is in braces, from which no template deduces, so a generic parameter takes
// none and its function is never instantiated for one.
namespace weft::detail {

template <class Function, class... Arguments>
concept takes = requires(const Function& function) { function(std::declval<Arguments>()...); };

template <class From>
struct only_itself {
  template <class To>
    requires std::is_same_v<std::remove_cv_t<To>, From>
  WEFT_FN operator To() const;
};

template <class From>
struct only_lossy {
  template <class To>
    requires cuts_fraction<From, std::remove_cv_t<To>> || may_not_fit<From, std::remove_cv_t<To>>
  WEFT_FN operator To() const;
};

template <std::size_t Size, bool Signed>
struct only_integer {
  template <class To>
    requires whole_number<std::remove_cv_t<To>> && (sizeof(To) == Size) && (std::is_signed_v<To> == Signed)
  WEFT_FN operator To() const;
};

template <class... T>
struct type_list {};

// nvcc gives a wrong answer to a requires-expression that says the same.
template <class Void, class Function, class StandIn, class Before, class After>
inline constexpr bool takes_between = false;

template <class Function, class StandIn, class... Before, class... After>
inline constexpr bool
    takes_between<decltype(void(std::declval<const Function&>()(
                      std::declval<Before>()..., {std::declval<StandIn>()}, std::declval<After>()...))),
                  Function, StandIn, type_list<Before...>, type_list<After...>> = true;

/// One parameter of `Function`, between those that take the arguments `Before` and `After`.
template <class Function, class Before, class Argument, class... After>
struct parameter_for;

template <class Function, class... Before, class Argument, class... After>
struct parameter_for<Function, type_list<Before...>, Argument, After...> {
  using given = std::remove_cvref_t<Argument>;

  template <class StandIn>
  static constexpr bool accepts =
      takes_between<void, Function, StandIn, type_list<Before...>, type_list<After...>>;

  /// Whether some value of the argument would arrive as another.
  static WEFT_FN constexpr bool is_lossy() {
    if constexpr (floating<given> || integer_like<given>) {
      if constexpr (accepts<only_lossy<given>>)
        return !accepts<only_itself<given>>;
    }
    return false;
  }

  /// The parameter's type, if it does not hold every value of an integer argument.
  static WEFT_FN constexpr integer_type narrower_type() {
    if constexpr (integer_like<given> && is_lossy())
      return integer_among<8>();
    else
      return {};
  }

private:
  template <std::size_t Size>
  static WEFT_FN constexpr integer_type integer_among() {
    if constexpr (accepts<only_integer<Size, true>> || accepts<only_integer<Size, false>>)
      return {.size = Size, .is_signed = accepts<only_integer<Size, true>>};
    else if constexpr (Size > 1)
      return integer_among<Size / 2>();
    else
      return {};
  }
};

template <std::size_t Index, class Function, class Before, class... Rest>
struct find_parameter;

template <std::size_t Index, class Function, class... Before, class Next, class... After>
struct find_parameter<Index, Function, type_list<Before...>, Next, After...>
    : std::conditional_t<Index == 0,
                         std::type_identity<parameter_for<Function, type_list<Before...>, Next, After...>>,
                         find_parameter<Index - 1, Function, type_list<Before..., Next>, After...>> {};

/// Parameter `Index` of a call of `Function` with `Arguments`.
template <std::size_t Index, class Function, class... Arguments>
using parameter_at = typename find_parameter<Index, Function, type_list<>, Arguments...>::type;

/// Refuses a parameter that cuts off a fraction and, unless the caller `Checks` each integer that it passes,
/// one that is too narrow.
template <class Parameter, bool Checks>
WEFT_FN constexpr bool check_parameter() {
  if constexpr (floating<typename Parameter::given>)
    static_assert(
        !Parameter::is_lossy(),
        "weft: the function takes a floating-point argument as an integer, which would cut it; give "
        "the parameter the argument's type, and convert it inside the function");
  else if constexpr (!Checks)
    static_assert(!Parameter::is_lossy(),
                  "weft: the function takes an integer element as a type that cannot hold every value of it; "
                  "give the parameter the element's type, and convert it inside the function");
  return true;
}

template <class Function, class... Arguments, std::size_t... Index>
WEFT_FN constexpr bool check_unchecked(std::index_sequence<Index...> /*all*/) {
  return (check_parameter<parameter_at<Index, Function, Arguments...>, false>() && ...);
}

/// For a function whose integers nobody checks. Always true, or else a compile error.
template <class Function, class... Arguments>
inline constexpr bool keeps_values =
    check_unchecked<Function, Arguments...>(std::index_sequence_for<Arguments...>{});

} // namespace weft::detail
