#pragma once

#include <weft/dsl/function/calling.hpp>
#include <weft/dsl/function/own_kernel.hpp>
#include <weft/dsl/function/snippet.hpp>

#include <utility>

// An operation is a function with the way that a step calls it. Each has its code for a snippet (`paste`),
// for a kernel of its own (`run_alone`) and for the CPU (`run_on_host`).
namespace weft::detail {

template <class Function, class Indices, class... Parameters>
struct call_of;

template <class Function, std::size_t... Index, class... Parameters>
struct call_of<Function, std::index_sequence<Index...>, Parameters...> {
  using function = Function;
  static constexpr bool on_cpu = runs_on_cpu<Function>;
  static constexpr std::size_t parameter_count = sizeof...(Parameters);
  /// The last is for a reduction's misfit, and keeps the array from being empty.
  static constexpr parameter_type parameters[] = {describe(Parameters{})..., describe(failure_input{})};

  template <class Sink>
  static void on_host(const host_call& call, Sink& sink) {
    if constexpr (fits<Function, Parameters...>)
      cover_on_host(call, sink, binding<Parameters>(call.operands[Index])...);
  }

  template <class Sink>
  static void cover_on_host(const host_call& call, Sink& sink, const binding<Parameters>&... bound) {
    const Function& called = *static_cast<const Function*>(call.closure);
    for (index_t index = call.begin, end = call.end; index < end; ++index)
      sink(called, static_cast<passed<Parameters>>(bound.at(index))...);
  }

#ifdef __CUDACC__
  template <class Sink>
  static __device__ __forceinline__ void at_ports(const Function& called, Sink& sink) {
    if constexpr (fits<Function, Parameters...>)
      visit_ports(called, sink, port<Parameters, Index>{}...);
  }

  template <class Sink, class... Ports>
  static __device__ __forceinline__ void visit_ports(const Function& called, Sink& sink, Ports&&... ports) {
    sink(called, static_cast<passed<Parameters>>(ports.get())...);
    (ports.finish(), ...);
  }

  template <class Sink>
  static __device__ __forceinline__ void over_elements(const own_launch& launch, const Function& called,
                                                       [[maybe_unused]] const function_operand* operands,
                                                       Sink& sink) {
    if constexpr (fits<Function, Parameters...>)
      cover_elements(launch, sink, called, binding<Parameters>(operands[Index])...);
  }

  template <class Sink>
  static __device__ __forceinline__ void
  a_single_time(const Function& called, [[maybe_unused]] const function_operand* operands, Sink& sink) {
    if constexpr (fits<Function, Parameters...>)
      sink(called, binding<Parameters>(operands[Index]).at(0)...);
  }
#endif

  template <class Parameter>
  using passed = received<Parameter>;
};

template <class Function, class... Parameters>
using call_with = call_of<Function, std::index_sequence_for<Parameters...>, Parameters...>;

/// What the operations that give no result have in common.
template <class Function, class... Parameters>
struct effect_call : call_with<Function, Parameters...> {
  using result = void;

  static void run_on_host(const host_call& call) {
    for_effect sink;
    effect_call::on_host(call, sink);
  }

#ifdef __CUDACC__
  static __device__ __forceinline__ void paste(const Function& function) {
    for_effect sink;
    effect_call::at_ports(function, sink);
  }
#endif
};

/// That of `each`.
template <class Function, class... Parameters>
struct element_call : effect_call<Function, Parameters...> {
#ifdef __CUDACC__
  static __device__ __forceinline__ void run_alone(const own_launch& launch, const Function& function,
                                                   const function_operand* operands) {
    for_effect sink;
    element_call::over_elements(launch, function, operands, sink);
  }
#endif
};

/// That of `once`.
template <class Function, class... Parameters>
struct single_call : effect_call<Function, Parameters...> {
#ifdef __CUDACC__
  static __device__ __forceinline__ void run_alone(const own_launch& /*launch*/, const Function& function,
                                                   const function_operand* operands) {
    for_effect sink;
    single_call::a_single_time(function, operands, sink);
  }
#endif
};

// These hand on what `Call` makes of a function's result. They may be for one device only.
template <class T, class Call>
struct result_to_memory {
  Call call;
  void* place;

#ifdef __NVCC__
#pragma nv_exec_check_disable
#endif
  template <class... Arguments>
  WEFT_DETAIL_INLINE void operator()(Arguments&&... arguments) const {
    ::new (place) T(call(static_cast<Arguments&&>(arguments)...));
  }
};

template <class T, class Combine>
struct result_to_total {
  for_part<T, Combine> call;
  const Combine& combine;
  T total;

  template <class... Arguments>
  WEFT_DETAIL_INLINE void operator()(Arguments&&... arguments) {
    const T part = call(static_cast<Arguments&&>(arguments)...);
    total = static_cast<T>(combine(static_cast<const T&>(total), part));
  }
};

#ifdef __CUDACC__
template <class Call>
struct result_to_port {
  Call call;

  template <class... Arguments>
  __device__ __forceinline__ void operator()(Arguments&&... arguments) const {
    give<result_port>(call(static_cast<Arguments&&>(arguments)...));
  }
};
#endif

/// That of a function in a scalar expression.
template <class T, class Function, class... Parameters>
struct value_call_of : call_with<Function, Parameters...> {
  using result = T;

  static void run_on_host(const host_call& call) {
    result_to_memory<T, for_value<T>> sink{.call = {}, .place = call.result};
    value_call_of::on_host(call, sink);
  }

#ifdef __CUDACC__
  static __device__ __forceinline__ void paste(const Function& function) {
    result_to_port<for_value<T>> sink{};
    value_call_of::at_ports(function, sink);
  }

  static __device__ __forceinline__ void run_alone(const own_launch& launch, const Function& function,
                                                   const function_operand* operands) {
    result_to_memory<T, for_value<T>> sink{.call = {}, .place = launch.result};
    value_call_of::a_single_time(function, operands, sink);
  }
#endif
};

/// A reduction's operator. Its values pass in registers, however large they are.
template <class T, class Combine>
struct combination {
  using function = Combine;
  using result = T;
  static constexpr bool on_cpu = runs_on_cpu<Combine>;
  static constexpr std::size_t parameter_count = 2;
  static constexpr parameter_type parameters[] = {{.type = data_type_of<T>()}, {.type = data_type_of<T>()}};

  static void run_on_host(const host_call& call) {
    if constexpr (takes<Combine, const T&, const T&>)
      ::new (call.result) T(for_value<T>{}(*static_cast<const Combine*>(call.closure),
                                           *static_cast<const T*>(call.operands[0].place),
                                           *static_cast<const T*>(call.operands[1].place)));
  }

#ifdef __CUDACC__
  static __device__ __forceinline__ void paste(const Combine& combine) {
    if constexpr (takes<Combine, const T&, const T&>)
      give<result_port>(for_value<T>{}(combine, value_port<T, 0>().get(), value_port<T, 1>().get()));
  }
#endif
};

/// That of `reduce`. Its snippet gives one element's part.
template <class T, class Combine, class Function, class... Parameters>
struct reduction : call_with<Function, Parameters...> {
  using result = T;
  using combiner = combination<T, Combine>;
  static constexpr bool on_cpu = runs_on_cpu<Function> && runs_on_cpu<Combine>;
  static constexpr int misfit = sizeof...(Parameters);
  static constexpr std::size_t parameter_count = misfit + 1;

  static void run_on_host(const host_call& call) {
    result_to_total<T, Combine> sink{.call = {read_operand<failure_place>(call.operands[misfit])},
                                     .combine = *static_cast<const Combine*>(call.combine),
                                     .total = *static_cast<const T*>(call.result)};
    reduction::on_host(call, sink);
    *static_cast<T*>(call.result) = sink.total;
  }

#ifdef __CUDACC__
  static __device__ __forceinline__ void paste(const Function& function) {
    result_to_port<for_part<T, Combine>> sink{{ take<failure_place, misfit>() }};
    reduction::at_ports(function, sink);
  }

  static __device__ __forceinline__ void run_alone(const own_launch& launch, const Function& function,
                                                   const function_operand* operands) {
    const Combine& combine = read_operand<Combine>(launch.combine);
    result_to_total<T, Combine> sink{.call = {read_operand<failure_place>(operands[misfit])},
                                     .combine = combine,
                                     .total = read_operand<T>(launch.identity)};
    reduction::over_elements(launch, function, operands, sink);
    finish_reduction(launch, sink.total, combine);
  }
#endif
};

template <class Operation>
const function_type& function_of();

// The linker keeps one copy of each instantiation, from a .cpp or a .cu file. So only a .cu file may have
// one.
template <class Operation>
function_type describe_function() {
  function_type made;
#ifdef __CUDACC__
  made.parameters = Operation::parameters;
  made.parameter_count = Operation::parameter_count;
  made.snippet = reinterpret_cast<const void*>(&snippet_kernel<Operation>);
  made.find = find_snippet;
  if constexpr (!std::is_void_v<typename Operation::result>)
    made.result = data_type_of<typename Operation::result>();
  if constexpr (requires { &Operation::run_alone; })
    made.own_kernel = reinterpret_cast<const void*>(&run_alone<Operation>);
  if constexpr (Operation::on_cpu)
    made.run_on_host = Operation::run_on_host;
  if constexpr (requires { typename Operation::combiner; })
    made.combine = &function_of<typename Operation::combiner>();
#else
  static_assert(never<Operation>,
                "weft: this expression has device code, so nvcc must compile it; move it to a "
                ".cu file and return it from there as a weft::flow");
#endif
  return made;
}

template <class Operation>
const function_type& function_of() {
  static const function_type described = describe_function<Operation>();
  return described;
}

} // namespace weft::detail
