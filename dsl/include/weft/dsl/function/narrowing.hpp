#pragma once

#include <weft/dsl/function/signature.hpp>
#include <weft/dsl/syntax/syntax.hpp>

#include <array>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

// Tells lowering which integers a step's function takes or returns as another type, so that it can have them
// checked. Host code cannot see the signature of a function that is only for the device. There the answer is
// compiled into the launch bounds of a kernel that never runs, where the runtime can read it.
namespace weft::detail {

#ifdef __CUDACC__
template <class Question>
__global__ void __launch_bounds__(threads_standing_for(Question::narrower_type())) answer_in_bounds() {}
#endif

template <bool Visible, class Question>
narrowing ask(integer_type given) {
  if constexpr (Visible) {
    constexpr integer_type answer = Question::narrower_type();
    return {.given = given, .narrower = answer};
  } else {
#ifdef __CUDACC__
    return {
        .given = given, .narrower = {}, .kernel = reinterpret_cast<const void*>(&answer_in_bounds<Question>)};
#else
    return {};
#endif
  }
}

template <bool Visible, bool Checked, class Parameter, class Argument>
narrowing narrowing_of() {
  using given = std::remove_cvref_t<Argument>;
  if constexpr (Checked && integer_like<given>)
    return ask<Visible, Parameter>(integer_type_of<given>());
  else
    return {};
}

/// The parameters of a `Function` that is called with `Arguments`.
template <class Function, class... Arguments>
struct parameters_of {
  /// One for each of `Arguments`, as `Checked` has.
  template <bool Visible, bool... Checked>
  static std::array<narrowing, sizeof...(Arguments)> narrowings() {
    return find_each<Visible, Checked...>(std::index_sequence_for<Arguments...>{});
  }

  /// Sets the `narrowing` of the `step`'s arguments that the function receives, the first being its parameter
  /// `Skipped`.
  template <bool Visible, std::size_t Skipped, bool... Checked>
  static void note(std::span<argument_syntax> step) {
    if constexpr (((Checked && integer_like<std::remove_cvref_t<Arguments>>) || ...)) {
      const auto found = narrowings<Visible, Checked...>();
      set_narrowings(step, std::span(found).subspan(Skipped));
    }
  }

  /// Always true, or else a compile error. For a device function, only device code may ask.
  template <bool... Checked, std::size_t... Index>
  static WEFT_FN constexpr bool check(std::index_sequence<Index...> /*all*/) {
    return (check_parameter<parameter_at<Index, Function, Arguments...>, Checked>() && ...);
  }

  /// The same as `note` for a host function, which no kernel checks.
  template <std::size_t Skipped, bool... Checked>
  static void note_on_host(std::span<argument_syntax> step) {
    static_assert(check<Checked...>(std::index_sequence_for<Arguments...>{}));
    note<true, Skipped, Checked...>(step);
  }

private:
  template <bool Visible, bool... Checked, std::size_t... Index>
  static std::array<narrowing, sizeof...(Arguments)> find_each(std::index_sequence<Index...> /*all*/) {
    return {narrowing_of<Visible, Checked, parameter_at<Index, Function, Arguments...>, Arguments>()...};
  }
};

/// What a `Function` returns to a reduction of `T`.
template <class T, class Function, class... Arguments>
struct result_for {
  static WEFT_FN constexpr integer_type narrower_type() {
    if constexpr (takes<Function, Arguments...>) {
      using result = decltype(std::declval<const Function&>()(std::declval<Arguments>()...));
      if constexpr (may_not_fit<std::remove_cvref_t<result>, T>)
        return integer_type_of<T>();
    }
    return {};
  }
};

} // namespace weft::detail
