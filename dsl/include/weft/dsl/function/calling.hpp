#pragma once

#include <weft/dsl/function/narrowing.hpp>
#include <weft/dsl/function/parameters.hpp>

#include <type_traits>
#include <utility>

// How a user's function is called, and the checks that it fits its step.
namespace weft::detail {

template <class Argument>
concept is_output =
    std::is_lvalue_reference_v<Argument> && !std::is_const_v<std::remove_reference_t<Argument>>;

/// Checks a user's function. It has to happen in device code: the host sees a `__device__` lambda wrongly.
template <class Function, class Indices, class... Arguments>
struct signature;

template <class Function, std::size_t... Index, class... Arguments>
struct signature<Function, std::index_sequence<Index...>, Arguments...> {
  template <std::size_t Output>
  static constexpr bool takes_temporary =
      takes<Function, std::conditional_t<Index == Output, std::remove_reference_t<Arguments>, Arguments>...>;

  template <std::size_t Output, class Argument>
  static WEFT_FN constexpr bool loses_output() {
    if constexpr (is_output<Argument>)
      return takes_temporary<Output>;
    return false;
  }

  static constexpr bool fits = takes<Function, Arguments...>;
  static_assert(fits, "weft: the function does not fit the step's arguments; it must be const and take, in "
                      "order, T for in and scalars, T& for out and inout, span<const T> for reads, span<T> "
                      "for writes and updates (an mdspan if the array has axes), index_t for position, "
                      "neighbourhood<T, axes> for neighbours, random_stream for draws, and nothing for over");
  static_assert(!fits || !(loses_output<Index, Arguments>() || ...),
                "weft: the function takes an out, inout or updates argument by value or const reference, so "
                "what it writes would be lost; take it as T&");
};

template <class Function, class... Parameters, std::size_t... Index>
WEFT_FN constexpr bool check_signature([[maybe_unused]] std::index_sequence<Index...> all) {
  if constexpr (signature<Function, std::index_sequence<Index...>, received<Parameters>...>::fits)
    return parameters_of<Function, received<Parameters>...>::template check<is_checked<Parameters>...>(all);
  else
    return false;
}

template <class Function, class... Parameters>
inline constexpr bool fits =
    check_signature<Function, Parameters...>(std::index_sequence_for<Parameters...>{});

/// Calls a function whose step has no use for a result.
struct for_effect {
  template <class Function, class... Arguments>
  WEFT_DETAIL_INLINE void operator()(const Function& function, Arguments&&... arguments) const {
    static_assert(std::is_void_v<decltype(function(static_cast<Arguments&&>(arguments)...))>,
                  "weft: the function returns a value, which this step would drop; store it through a T& for "
                  "out, inout or updates, or combine the results with reduce(...) or sum(...)");
    function(static_cast<Arguments&&>(arguments)...);
  }
};

/// Calls a function for its result, as `call` does.
template <class T>
struct for_value {
  template <class Function, class... Arguments>
  WEFT_DETAIL_INLINE T operator()(const Function& function, Arguments&&... arguments) const {
    return static_cast<T>(function(static_cast<Arguments&&>(arguments)...));
  }
};

/// Calls a reduction's function, and reports a result that does not fit the target.
template <class T, class Combine>
struct for_part {
  failure_place misfit;

  template <class Function, class... Arguments>
  WEFT_DETAIL_INLINE T operator()(const Function& function, Arguments&&... arguments) const {
    using result = std::remove_cvref_t<decltype(function(static_cast<Arguments&&>(arguments)...))>;
    static_assert(takes<Combine, const T&, const T&>,
                  "weft: a reduction's op must be const and combine two values of its target's type");
    static_assert(std::is_constructible_v<T, result>,
                  "weft: a reduction's function must return a value that converts to its target's type");
    static_assert(keeps_values<Combine, const T&, const T&>);
    check_keeps_fraction<result, T>();
    check_keeps_fraction<std::remove_cvref_t<decltype(std::declval<const Combine&>()(
                             std::declval<const T&>(), std::declval<const T&>()))>,
                         T>();
    const result& part = function(static_cast<Arguments&&>(arguments)...);
    if constexpr (may_not_fit<result, T>) {
      if (!integer_type_of<T>().holds(as_integer(part)))
        *reinterpret_cast<misfit_report*>(misfit.stamp) = {.stamp = misfit.launch,
                                                           .number = static_cast<index_t>(part),
                                                           .is_signed =
                                                               integer_type_of<result>().is_signed ? 1 : 0};
    }
    return static_cast<T>(part);
  }
};

} // namespace weft::detail
