#pragma once

#include <weft/dsl/steps/call_step.hpp>
#include <weft/dsl/steps/frozen_arguments.hpp>
#include <weft/dsl/steps/native_expression.hpp>

#include <concepts>
#include <utility>

namespace weft {
namespace detail {

template <class Function, class... Parameters>
class captured_step final : public frozen_step {
  static_assert(
      std::invocable<const Function&, cudaStream_t, const typename frozen<Parameters>::type&...>,
      "weft: the function does not fit capture's arguments; it must be const and take a cudaStream_t, then "
      "const T* for reads and for a param or other device scalar, T* for writes and updates, void* for "
      "scratch, and T for a literal");

public:
  explicit captured_step(Function function)
      : frozen_step("capture", native_form::recording, {std::is_same_v<Parameters, scratch_input>...}),
        function_(std::move(function)) {}

  static void note_narrowings(std::span<argument_syntax> arguments) {
    parameters_of<Function, cudaStream_t, const typename frozen<Parameters>::type&...>::template note_on_host<
        1, false, integer_like<typename frozen<Parameters>::type>...>(arguments);
  }

  void record(cudaStream_t stream, const native_call& call) const override {
    std::vector<void*> room;
    invoke(stream, frozen_values(call, room), std::index_sequence_for<Parameters...>{});
  }

private:
  template <std::size_t... Index>
  void invoke(cudaStream_t stream, [[maybe_unused]] const std::vector<const void*>& values,
              std::index_sequence<Index...> /*all*/) const {
    function_(stream, *static_cast<const typename frozen<Parameters>::type*>(values[Index])...);
  }

  Function function_;
};

struct make_capture {
  template <class Function, class... Arguments>
  auto operator()(const Function& function, const Arguments&... arguments) const {
    return make_host_call<captured_step<std::decay_t<Function>, typename Arguments::parameter...>>(
        function, arguments...);
  }
};

} // namespace detail

/// `capture(arguments..., f)` is the work that the host function `f(stream, ...)` enqueues: cuBLAS, CUB,
/// NCCL. `compile` calls `f`, maybe more than once, and no launch does. It receives device pointers,
/// `scratch` and literals: a param or another device scalar arrives by address, and a slot as a copy. The
/// step is opaque unless it is marked `.declared()`, and runs only on a GPU.
template <class... Arguments>
auto capture(const Arguments&... arguments) {
  return detail::parse_with<detail::make_capture>(detail::by_address_if_late(arguments)...);
}

} // namespace weft
