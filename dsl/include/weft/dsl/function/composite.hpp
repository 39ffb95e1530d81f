#pragma once

#include <weft/dsl/core/runs_on_cpu.hpp>
#include <weft/dsl/function/calling.hpp>

// A function that has `composite` parameters is wrapped in one that takes their parts. So snippets, kernels,
// stages and the compiler know only the plain kinds.
namespace weft::detail {

template <class Parameter>
struct parts_of {
  using type = parameter_list<Parameter>;
};
template <composite Parameter>
struct parts_of<Parameter> {
  using type = typename Parameter::parts;
};

/// Takes the parts of one parameter from the front of the arguments, and puts the whole at their end.
template <class... Waiting>
struct assembler {
  template <class Function, class... Arguments>
  static WEFT_DETAIL_INLINE auto call(const Function& function, Arguments&&... arguments) {
    return function(static_cast<Arguments&&>(arguments)...);
  }
};

template <class Next, class Parts, class... Rest>
struct assembler_of;

template <class Next, class... Parts, class... Rest>
struct assembler_of<Next, parameter_list<Parts...>, Rest...> {
  template <class Function, class... Others>
  static WEFT_DETAIL_INLINE auto call(const Function& function, received<Parts>... parts,
                                      Others&&... others) {
    if constexpr (composite<Next>)
      return assembler<Rest...>::call(function, static_cast<Others&&>(others)...,
                                      static_cast<received<Next>>(Next::assemble(parts...)));
    else
      return assembler<Rest...>::call(function, static_cast<Others&&>(others)...,
                                      static_cast<received<Parts>>(parts)...);
  }
};

template <class Next, class... Rest>
struct assembler<Next, Rest...> : assembler_of<Next, typename parts_of<Next>::type, Rest...> {};

template <class Function, class Parameters, class Parts>
struct assembling;

/// It has the function's layout, so one operand serves as both.
template <class Function, class... Parameters, class... Parts>
struct assembling<Function, parameter_list<Parameters...>, parameter_list<Parts...>> {
  static constexpr bool runs_on_cpu = weft::runs_on_cpu<Function>;
  Function function;

  WEFT_DETAIL_INLINE auto operator()(received<Parts>... parts) const {
    if constexpr (fits<Function, Parameters...>)
      return assembler<Parameters...>::call(function, static_cast<received<Parts>>(parts)...);
  }
};

template <class... Parameters>
struct parts_list {
  using type = decltype((parameter_list<>{} + ... + typename parts_of<Parameters>::type{}));
};

} // namespace weft::detail
