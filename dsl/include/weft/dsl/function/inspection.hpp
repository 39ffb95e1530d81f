#pragma once

#include <weft/dsl/function/operations.hpp>

// The function of a step that is a graph node of its own is never pasted. It still gets a snippet, whose PTX
// shows what memory it reaches.
namespace weft::detail {

/// How a function that takes an `Argument` gets it in such a snippet.
template <class Argument>
struct inspected_parameter {
  using type = scalar_reference<std::remove_reference_t<Argument>>;
};
template <class T>
struct inspected_parameter<const span<T>&> {
  using type = whole_array<T>;
};
template <>
struct inspected_parameter<const failure&> {
  using type = failure_input;
};

template <class Function, class Indices, class... Parameters>
struct inspection;

template <class Function, std::size_t... Index, class... Parameters>
struct inspection<Function, std::index_sequence<Index...>, Parameters...> {
  using function = Function;
  using result = void;
  static constexpr bool on_cpu = false;
  static constexpr std::size_t parameter_count = sizeof...(Parameters);
  static constexpr parameter_type parameters[] = {describe(Parameters{})...};

#ifdef __CUDACC__
  /// A function that does not fit is reported by its step.
  template <class Called>
  static constexpr bool suits = takes<Called, received<Parameters>...>;

  static __device__ __forceinline__ void paste(const Function& called) {
    if constexpr (suits<Function>)
      keep_result(called, inspected(port<Parameters, Index>{}.get())...);
  }

  template <class Argument>
  static __device__ __forceinline__ decltype(auto) inspected(Argument&& given) {
    if constexpr (requires { as_inspected(given); })
      return as_inspected(given);
    else
      return static_cast<Argument&&>(given);
  }

  template <class... Arguments>
  static __device__ __forceinline__ void keep_result(const Function& called, Arguments&&... arguments) {
    if constexpr (std::is_void_v<decltype(called(arguments...))>) {
      called(arguments...);
    } else {
      const auto& made = called(arguments...);
      asm volatile("" ::"l"(&made) : "memory");
    }
  }
#endif
};

/// For a function that is called with the references `Arguments`.
template <class Function, class... Arguments>
const function_type& inspection_of() {
  return function_of<inspection<Function, std::index_sequence_for<Arguments...>,
                                typename inspected_parameter<Arguments>::type...>>();
}

} // namespace weft::detail
