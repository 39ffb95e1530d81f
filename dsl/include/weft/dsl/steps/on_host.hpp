#pragma once

#include <weft/dsl/core/span.hpp>
#include <weft/dsl/steps/call_step.hpp>
#include <weft/dsl/steps/native_expression.hpp>

#include <concepts>
#include <utility>

namespace weft {
namespace detail {

template <class Parameter>
struct on_host_argument {
  static_assert(never<Parameter>,
                "weft: on_host and send_to_host take scalars, and plain arrays and vars under reads, writes "
                "or updates; pass an array with axes as u.flat(), and to fail, throw");
};
template <class T>
struct on_host_argument<scalar_input<T>> {
  static const T& from(const placed_operand& given) { return given.as<T>(); }
};
template <class T>
struct on_host_argument<scalar_reference<T>> {
  static T& from(const placed_operand& given) { return *static_cast<T*>(given.as<raw_array>().data); }
};
template <class T>
struct on_host_argument<whole_array<T>> {
  static span<T> from(const placed_operand& given) {
    const auto& all = given.as<raw_array>();
    return {static_cast<T*>(all.data), static_cast<std::size_t>(all.size)};
  }
};

template <class Parameter>
inline constexpr bool is_written = false;
template <class T>
inline constexpr bool is_written<whole_array<T>> = !std::is_const_v<T>;
template <class T>
inline constexpr bool is_written<scalar_reference<T>> = !std::is_const_v<T>;

template <bool Sends, class Function, class... Parameters>
class host_step final : public native_step {
  static_assert(
      std::invocable<const Function&, decltype(on_host_argument<Parameters>::from({}))...>,
      "weft: the function does not fit the step's arguments; it must be const and take T for a scalar, "
      "span<const T> for reads, span<T> for writes and updates, and T& for updates of a var");

  static_assert(!Sends || !(is_written<Parameters> || ...),
                "weft: send_to_host takes nothing back; pass arrays with reads, or use on_host");

public:
  explicit host_step(Function function)
      : native_step({.name = Sends ? "send_to_host" : "on_host",
                     .form = native_form::host,
                     .on_cpu = true,
                     .sends = Sends}),
        function_(std::move(function)) {}

  static void note_narrowings(std::span<argument_syntax> arguments) {
    parameters_of<Function, decltype(on_host_argument<Parameters>::from(
                                {}))...>::template note_on_host<0, is_checked<Parameters>...>(arguments);
  }

  void run_on_host(const native_call& call) const override {
    invoke(call, std::index_sequence_for<Parameters...>{});
  }

private:
  template <std::size_t... Index>
  void invoke([[maybe_unused]] const native_call& call, std::index_sequence<Index...> /*all*/) const {
    function_(on_host_argument<Parameters>::from(call.operands[Index])...);
  }

  Function function_;
};

template <bool Sends>
struct make_host_step {
  template <class Function, class... Arguments>
  auto operator()(const Function& function, const Arguments&... arguments) const {
    return make_host_call<host_step<Sends, std::decay_t<Function>, typename Arguments::parameter...>>(
        function, arguments...);
  }
};

} // namespace detail

/// `on_host(arguments..., f)` calls the host function `f` during each launch, on a thread where it may call
/// neither CUDA nor weft. Device data is copied to it, and back if written. What `f` throws ends the run, and
/// is thrown again from there. The step is opaque unless it is marked `.declared()`.
template <class... Arguments>
auto on_host(const Arguments&... arguments) {
  return detail::parse_with<detail::make_host_step<false>>(arguments...);
}

/// `send_to_host(arguments..., f)` copies scalars and what it `reads` for a later call of `f`, and goes on
/// unless too many calls are waiting. The calls come in order, on a thread where they may call neither CUDA
/// nor weft, and all have returned when `wait` does. What one throws cancels the launch, drops the rest, and
/// is thrown by `wait`.
template <class... Arguments>
auto send_to_host(const Arguments&... arguments) {
  return detail::parse_with<detail::make_host_step<true>>(arguments...).declared();
}

} // namespace weft
