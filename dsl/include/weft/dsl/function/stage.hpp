#pragma once

#include <weft/dsl/function/operations.hpp>
#include <weft/dsl/syntax/syntax.hpp>

#include <type_traits>

// A step that cannot do its work in one loop over its elements has stages. Each is a function of the
// library's that calls the user's, and is pasted like any other.
namespace weft::detail {

/// What a stage's function takes in place of the user's `Parameter`.
template <class Parameter>
using anywhere = std::conditional_t<depends_on_position<Parameter>, at_any<Parameter>, Parameter>;

/// An element whose row and column are known without a division.
struct grid_index {
  index_t index;
  index_t row;
  index_t column;

  WEFT_DETAIL_INLINE operator index_t() const { return index; }
};

/// The argument for the user's `Parameter` at `place`.
template <class Parameter, class Place>
WEFT_DETAIL_INLINE decltype(auto) pick(received<anywhere<Parameter>> given,
                                       [[maybe_unused]] const Place& place) {
  if constexpr (!depends_on_position<Parameter>)
    return given;
  else if constexpr (std::is_same_v<Place, grid_index> && std::is_same_v<Parameter, row_input>)
    return place.row;
  else if constexpr (std::is_same_v<Place, grid_index> && std::is_same_v<Parameter, column_input>)
    return place.column;
  else
    return given.at(place);
}

struct pass_through {
  static constexpr bool runs_on_cpu = true;

  template <class T>
  WEFT_DETAIL_INLINE T operator()(const T& element) const {
    return element;
  }
};

/// A lambda has another size on the host than on the device, so what follows one needs a fixed place.
template <class Function>
struct padded_function {
  static constexpr std::size_t room = 128;
  static_assert(
      sizeof(Function) < room,
      "weft: this reduction's op captures too much; write it as a function object, or capture a pointer");

  alignas(max_alignment) Function held;
  unsigned char padding[room - sizeof(Function)]{};
};

template <class Function>
struct plain_function {
  alignas(max_alignment) Function held;
};

/// The functions of a reduction to `T`, as one object.
template <class T, class Combine, class Function, class... Parameters>
struct reduction_functions {
  static constexpr bool runs_on_cpu = weft::runs_on_cpu<Combine> && weft::runs_on_cpu<Function>;
  static constexpr bool passes_through = std::is_same_v<Function, pass_through>;

  std::conditional_t<(is_host_device_lambda<Combine> || is_device_lambda<Combine>) && !passes_through,
                     padded_function<Combine>, plain_function<Combine>>
      op;
  /// `pass_through` reads nothing of itself, so it does not matter where that is.
  plain_function<Function> function;

  WEFT_DETAIL_INLINE T operator()(const T& left, const T& right) const {
    return static_cast<T>(op.held(left, right));
  }

  template <class Place>
  WEFT_DETAIL_INLINE T part(const Place& place, const failure_place& misfit,
                            received<anywhere<Parameters>>... arguments) const {
    static_assert(fits<Function, Parameters...>);
    return for_part<T, Combine>{misfit}(
        function.held, static_cast<received<Parameters>>(pick<Parameters>(arguments, place))...);
  }
};

/// `total`, and then the `parts` from `begin` to before `end`.
template <class T, class Combine>
WEFT_DETAIL_INLINE T combine_all(const Combine& combine, T total, const T* parts, index_t begin,
                                 index_t end) {
  constexpr int in_flight = sizeof(T) <= 8 ? 12 : 2;
  WEFT_DETAIL_ROLLED
  for (; begin < end; begin += in_flight) {
    room_for<T, in_flight> loaded;
    WEFT_DETAIL_UNROLLED
    for (int item = 0; item < in_flight; ++item)
      loaded.values[item] = parts[begin + item < end ? begin + item : begin];
    WEFT_DETAIL_UNROLLED
    for (int item = 0; item < in_flight; ++item)
      if (begin + item < end)
        total = combine(total, loaded.values[item]);
  }
  return total;
}

template <class Function, class... Parameters>
struct stage_call : effect_call<Function, Parameters...> {
#ifdef __CUDACC__
  static __device__ __forceinline__ void run_alone(const own_launch& launch, const Function& function,
                                                   const function_operand* operands) {
    one_at_a_time<for_effect> sink;
    stage_call::over_elements(launch, function, operands, sink);
  }
#endif
};

/// `Stage` names its parameters in a member `operation`, and may hold lambdas.
template <class Stage>
stage_syntax make_stage(const Stage& stage) {
  return {.function = &function_of<typename Stage::operation>(),
          .closure = constant_object(new Stage(stage), data_type_of<Stage>(),
                                     [](void* held) { delete static_cast<Stage*>(held); })};
}

/// `arguments` start with a place for the closure of the `first` stage.
syntax_ptr make_staged_step(syntax_kind kind, argument_list arguments, const value_ptr& target,
                            stage_syntax first, staging_syntax staging);

/// A `native` step with a generated form, whose stages take its arguments but for its function. Those of
/// `chunks` then take a `failure`, whether the step has one or not.
syntax_ptr with_stages(const syntax_ptr& native, stage_syntax first, staging_syntax staging);

} // namespace weft::detail
