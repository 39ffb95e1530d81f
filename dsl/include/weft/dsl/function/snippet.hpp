#pragma once

#include <weft/dsl/function/binding.hpp>
#include <weft/dsl/function/registration.hpp>

#include <utility>

// A snippet is a kernel that is never launched. It takes and gives its arguments through ports: registers
// named weft_in_ARGUMENT_PIECE and weft_out_ARGUMENT_PIECE. Each is declared in a scope of its own, so the
// snippet assembles as it is, and pasting puts a register of the generated kernel in its place. A value
// passes in pieces of 8 bytes if it is aligned to that, and else of 4.
namespace weft::detail {

/// The argument that stands for a result, and the one that holds the address of a large function object.
inline constexpr int result_port = 1000;
inline constexpr int closure_port = 1001;

#ifdef __CUDACC__
// NOLINTBEGIN(misc-const-correctness): the assembly writes.
template <int Argument, int Piece>
__device__ __forceinline__ void take_piece(std::uint32_t& piece) {
  asm("{.reg .b32 weft_in_%1_%2; mov.b32 %0, weft_in_%1_%2;}" : "=r"(piece) : "n"(Argument), "n"(Piece));
}
template <int Argument, int Piece>
__device__ __forceinline__ void take_piece(std::uint64_t& piece) {
  asm("{.reg .b64 weft_in_%1_%2; mov.b64 %0, weft_in_%1_%2;}" : "=l"(piece) : "n"(Argument), "n"(Piece));
}
// NOLINTEND(misc-const-correctness)
template <int Argument, int Piece>
__device__ __forceinline__ void give_piece(std::uint32_t piece) {
  asm volatile("{.reg .b32 weft_out_%1_%2; mov.b32 weft_out_%1_%2, %0;}" ::"r"(piece), "n"(Argument),
               "n"(Piece));
}
template <int Argument, int Piece>
__device__ __forceinline__ void give_piece(std::uint64_t piece) {
  asm volatile("{.reg .b64 weft_out_%1_%2; mov.b64 weft_out_%1_%2, %0;}" ::"l"(piece), "n"(Argument),
               "n"(Piece));
}

/// A `T` as the pieces in which it passes a port.
template <class T>
union in_pieces {
  using piece = std::conditional_t<alignof(T) >= sizeof(std::uint64_t), std::uint64_t, std::uint32_t>;
  static constexpr int count = (sizeof(room_for<T>) + sizeof(piece) - 1) / sizeof(piece);
  using indices = std::make_integer_sequence<int, count>;

  __device__ __forceinline__ in_pieces() : pieces{} {}

  template <int Argument, int... Piece>
  __device__ __forceinline__ void take(std::integer_sequence<int, Piece...> /*all*/) {
    (take_piece<Argument, Piece>(pieces[Piece]), ...);
  }
  template <int Argument, int... Piece>
  __device__ __forceinline__ void give(std::integer_sequence<int, Piece...> /*all*/) const {
    (give_piece<Argument, Piece>(pieces[Piece]), ...);
  }

  piece pieces[count];
  T value;
};

template <class T, int Argument>
__device__ __forceinline__ T take() {
  in_pieces<T> taken;
  taken.template take<Argument>(typename in_pieces<T>::indices{});
  return taken.value;
}

/// The bytes past the end of `given` are zero.
template <int Argument, class T>
__device__ __forceinline__ void give(const T& given) {
  in_pieces<T> held;
  ::new (static_cast<void*>(&held.value)) T(given);
  held.template give<Argument>(typename in_pieces<T>::indices{});
}

/// An argument that arrives as its value.
template <class T, int Argument>
struct value_port {
  T held = take<T, Argument>();

  __device__ __forceinline__ const T& get() const { return held; }
  __device__ __forceinline__ void finish() const {}
};

template <class T, int Argument>
struct address_port {
  T* place = take<T*, Argument>();

  __device__ __forceinline__ T& get() const { return *place; }
  __device__ __forceinline__ void finish() const {}
};

template <class T, int Argument>
struct global_port {
  T* place = global_pointer<T>(take<void*, Argument>());

  __device__ __forceinline__ T& get() const { return *place; }
  __device__ __forceinline__ void finish() const {}
};

/// An argument that arrives as the `Operand` of its binding.
template <class Parameter, class Operand, int Argument>
struct bound_port {
  binding<Parameter> bound{take<Operand, Argument>()};

  __device__ __forceinline__ received<Parameter> get() const { return bound.at(0); }
  __device__ __forceinline__ void finish() const {}
};

/// This one is for a position, a row or a column.
template <class Parameter, int Argument>
struct port : value_port<index_t, Argument> {};

template <class T, int Argument>
struct port<scalar_input<T>, Argument>
    : std::conditional_t<sizeof(room_for<T>) <= max_scalar_in_registers, value_port<T, Argument>,
                         address_port<const T, Argument>> {};

template <class T, int Argument>
struct port<scalar_reference<T>, Argument> : global_port<T, Argument> {};

template <class T, int Argument>
struct port<whole_array<T>, Argument> : bound_port<whole_array<T>, raw_array, Argument> {};

template <int Argument>
struct port<failure_input, Argument> : bound_port<failure_input, failure_place, Argument> {};

template <int Argument>
struct port<misfit_input, Argument> : bound_port<misfit_input, failure_place, Argument> {};

template <int Argument>
struct port<tile_input, Argument> : bound_port<tile_input, tile_place, Argument> {};

template <class T, int Argument>
struct port<sums_input<T>, Argument> : bound_port<sums_input<T>, sums_place, Argument> {};

template <class Parameter, int Argument>
struct port<at_any<Parameter>, Argument> {
  binding<Parameter> bound{function_operand{.place = nullptr, .words = {take<std::uint64_t, Argument>(), 0}}};

  __device__ __forceinline__ const binding<Parameter>& get() const { return bound; }
  __device__ __forceinline__ void finish() const {}
};

template <class T, int Argument>
struct port<element_input<T>, Argument> : value_port<T, Argument> {};

template <class T, int Argument>
  requires(sizeof(T) > max_staged_size)
struct port<element_input<T>, Argument> {
  T held = global_port<const T, Argument>().get();

  __device__ __forceinline__ const T& get() const { return held; }
  __device__ __forceinline__ void finish() const {}
};

template <class T, int Argument>
struct port<element_output<T>, Argument> {
  T held = take<T, Argument>();

  __device__ __forceinline__ T& get() { return held; }
  __device__ __forceinline__ void finish() const { give<Argument>(held); }
};

template <class T, int Argument>
  requires(sizeof(T) > max_staged_size)
struct port<element_output<T>, Argument> : global_port<T, Argument> {};

/// A snippet's only parameter. The host's idea of a lambda's size is not the device's, so the PTX alone says
/// where the function object is.
template <class Operation>
struct alignas(max_alignment) closure_bytes {
  static constexpr bool is_inline = sizeof(typename Operation::function) <= max_inline_closure;
  unsigned char bytes[is_inline ? sizeof(typename Operation::function) : 1];
};

template <class Operation>
__global__ void snippet_kernel(const WEFT_DETAIL_GRID_CONSTANT closure_bytes<Operation> closure) {
  using function = typename Operation::function;
  if constexpr (closure_bytes<Operation>::is_inline)
    Operation::paste(*reinterpret_cast<const function*>(closure.bytes));
  else
    Operation::paste(global_port<const function, closure_port>().get());
}
#endif

} // namespace weft::detail
