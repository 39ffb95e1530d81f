#pragma once

#include <weft/dsl/detail/narrowing.hpp>
#include <weft/dsl/detail/operations.hpp>
#include <weft/dsl/failure.hpp>
#include <weft/dsl/span.hpp>
#include <weft/lowering/detail/site.hpp>

#include <type_traits>
#include <utility>

// How each kind of parameter gets from its operand to the user's function.
namespace weft::detail {

/// Loaded from a frame, a pointer would otherwise be generic, and its stores might alias shared memory.
template <class T>
WEFT_DETAIL_INLINE T* global_pointer(void* address) {
#ifdef __CUDA_ARCH__
  __builtin_assume(__isGlobal(address));
#endif
  return static_cast<T*>(address);
}

/// `Count` elements of one thread: groups of `Width` neighbours, the groups `step` apart.
template <int Count, int Width>
struct batch {
  index_t start;
  int step;

  WEFT_DETAIL_INLINE index_t index(int k) const { return start + index_t{k / Width} * step + k % Width; }
};

template <class Parameter>
struct binding;

template <class T>
struct binding<scalar_input<T>> {
  std::conditional_t<sizeof(T) <= 16, T, const T&> held;

  WEFT_DETAIL_INLINE binding(const site& call, int operand) : held(call.read<T>(operand)) {}
  WEFT_DETAIL_INLINE const T& at(index_t /*index*/) const { return held; }
};

template <class T>
struct binding<scalar_reference<T>> {
  T* data;

  WEFT_DETAIL_INLINE binding(const site& call, int operand)
      : data(global_pointer<T>(call.read<raw_array>(operand).data)) {}
  WEFT_DETAIL_INLINE T& at(index_t /*index*/) const { return *data; }
};

template <class T>
struct binding<element_output<T>> : binding<scalar_reference<T>> {
  using binding<scalar_reference<T>>::binding;
  WEFT_DETAIL_INLINE T& at(index_t index) const { return this->data[index]; }
};

template <class T>
struct binding<element_input<T>> : binding<scalar_reference<T>> {
  using binding<scalar_reference<T>>::binding;
};

template <class T>
struct binding<whole_array<T>> {
  span<T> all;

  WEFT_DETAIL_INLINE binding(const site& call, int operand)
      : all(global_pointer<T>(call.read<raw_array>(operand).data),
            static_cast<std::size_t>(call.read<raw_array>(operand).size)) {}
  WEFT_DETAIL_INLINE const span<T>& at(index_t /*index*/) const { return all; }
};

template <>
struct binding<position_input> {

  WEFT_DETAIL_INLINE binding(const site& /*call*/, int /*operand*/) {}
  static WEFT_DETAIL_INLINE index_t at(index_t index) { return index; }
};

template <class Parameter>
  requires std::is_same_v<Parameter, row_input> || std::is_same_v<Parameter, column_input>
struct binding<Parameter> {
  index_t columns;

  WEFT_DETAIL_INLINE binding(const site& call, int operand) : columns(call.read<index_t>(operand)) {}
  WEFT_DETAIL_INLINE index_t at(index_t index) const {
    return std::is_same_v<Parameter, row_input> ? index / columns : index % columns;
  }
};

template <>
struct binding<failure_input> {
  failure reporter;

  WEFT_DETAIL_INLINE binding(const site& call, int /*operand*/)
      : reporter(call.header().problem.mark, call.mark()) {}
  WEFT_DETAIL_INLINE const failure& at(index_t /*index*/) const { return reporter; }
};

/// An argument over one batch.
template <class Parameter, int Count, int Width>
struct staged {
  const binding<Parameter>& source;
  const batch<Count, Width>& elements;

  WEFT_DETAIL_INLINE staged(const binding<Parameter>& bound, const batch<Count, Width>& taken)
      : source(bound), elements(taken) {}
  WEFT_DETAIL_INLINE decltype(auto) get(int k) const { return source.at(elements.index(k)); }
  WEFT_DETAIL_INLINE void finish() const {}
};

/// Elements held in registers. No other argument overlaps them, so all of a batch's loads can come before
/// its stores. The compiler drops the load of an output that the function always overwrites.
template <class T, bool Written, int Count, int Width>
struct staged_elements {
  struct alignas(Width == 1 ? alignof(T) : sizeof(T) * Width) group {
    T neighbours[Width];
  };

  T* data;
  const batch<Count, Width>& elements;
  union {
    group groups[Count / Width];
  };

  WEFT_DETAIL_INLINE staged_elements(const binding<scalar_reference<T>>& bound,
                                     const batch<Count, Width>& taken)
      : data(bound.data), elements(taken) {
    for (int g = 0; g < Count / Width; ++g)
      groups[g] = in_memory(g);
  }
  WEFT_DETAIL_INLINE group& in_memory(int g) const {
    return *reinterpret_cast<group*>(data + elements.index(g * Width));
  }
  WEFT_DETAIL_INLINE std::conditional_t<Written, T&, const T&> get(int k) {
    return groups[k / Width].neighbours[k % Width];
  }
  WEFT_DETAIL_INLINE void finish() const {
    if constexpr (Written)
      for (int g = 0; g < Count / Width; ++g)
        in_memory(g) = groups[g];
  }
};

/// Larger elements would crowd out the registers, and an output's unchanged members would be copied.
inline constexpr std::size_t max_staged_size = 32;

template <class T, int Count, int Width>
struct staged<element_input<T>, Count, Width> : staged_elements<T, false, Count, Width> {
  using staged_elements<T, false, Count, Width>::staged_elements;
};

template <class T, int Count, int Width>
  requires(sizeof(T) <= max_staged_size)
struct staged<element_output<T>, Count, Width> : staged_elements<T, true, Count, Width> {
  using staged_elements<T, true, Count, Width>::staged_elements;
};

template <class Parameter>
inline constexpr bool batches = true;
template <class T>
inline constexpr bool batches<element_input<T>> = sizeof(T) <= max_staged_size;
template <class T>
inline constexpr bool batches<element_output<T>> = sizeof(T) <= max_staged_size;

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
                      "for writes and updates, index_t for position, and nothing for over");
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

} // namespace weft::detail
