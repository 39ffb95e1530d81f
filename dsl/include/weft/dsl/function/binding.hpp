#pragma once

#include <weft/dsl/function/parameters.hpp>
#include <weft/dsl/syntax/value.hpp>

#include <cstdint>
#include <cstring>
#include <type_traits>

// How each kind of parameter gets from its operand to a function that is not pasted.
namespace weft::detail {

/// Room for a `T`, which need have no default value.
template <class T, int Count = 1>
union room_for {
  // NOLINTNEXTLINE(modernize-use-equals-default, cppcoreguidelines-pro-type-member-init): it may be deleted.
  WEFT_DETAIL_INLINE room_for() {}

  T values[Count];
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a pointer is data too.
  unsigned char bytes[sizeof(T) * Count];
};

/// A generic pointer's stores might alias shared memory and the stack. nvcc ignores `__builtin_assume` here.
template <class T>
WEFT_DETAIL_INLINE T* global_pointer(void* address) {
#ifdef __CUDA_ARCH__
  // The mask changes nothing, but shows nvcc that it may load neighbouring members at once.
  constexpr std::uintptr_t low_bits = std::is_class_v<T> ? alignof(T) - 1 : 0;
  address = __cvta_global_to_generic(reinterpret_cast<std::uintptr_t>(address) & ~low_bits);
#endif
  return static_cast<T*>(address);
}

/// A copy of a small value, and a reference to any other.
template <class T>
WEFT_DETAIL_INLINE decltype(auto) read_operand(const function_operand& operand) {
  if constexpr (sizeof(room_for<T>) > sizeof operand.words) {
    return *static_cast<const T*>(operand.place);
  } else {
    if (operand.place != nullptr)
      return T(*static_cast<const T*>(operand.place));
    room_for<T> held;
    memcpy(held.bytes, operand.words, sizeof held);
    return T(held.values[0]);
  }
}

template <class T>
struct binding<scalar_input<T>> {
  decltype(read_operand<T>(function_operand{})) held;

  WEFT_DETAIL_INLINE explicit binding(const function_operand& operand) : held(read_operand<T>(operand)) {}
  WEFT_DETAIL_INLINE const T& at(index_t /*index*/) const { return held; }
};

template <class T>
struct binding<scalar_reference<T>> {
  T* data;

  WEFT_DETAIL_INLINE explicit binding(const function_operand& operand)
      : data(global_pointer<T>(read_operand<void*>(operand))) {}
  WEFT_DETAIL_INLINE T& at(index_t /*index*/) const { return *data; }
};

template <class T>
struct binding<element_output<T>> : binding<scalar_reference<T>> {
  using binding<scalar_reference<T>>::binding;
  WEFT_DETAIL_INLINE T& at(index_t index) const { return this->data[index]; }
};

/// It gives a copy, since the step may write the same element through another argument.
template <class T>
struct binding<element_input<T>> : binding<scalar_reference<T>> {
  using binding<scalar_reference<T>>::binding;
  WEFT_DETAIL_INLINE T at(index_t index) const { return this->data[index]; }
};

template <class T>
struct binding<whole_array<T>> {
  span<T> all;

  WEFT_DETAIL_INLINE explicit binding(const function_operand& operand)
      : binding(read_operand<raw_array>(operand)) {}
  WEFT_DETAIL_INLINE explicit binding(raw_array given)
      : all(global_pointer<T>(given.data), static_cast<std::size_t>(given.size)) {}
  WEFT_DETAIL_INLINE const span<T>& at(index_t /*index*/) const { return all; }
};

template <>
struct binding<position_input> {
  WEFT_DETAIL_INLINE explicit binding(const function_operand& /*operand*/) {}
  static WEFT_DETAIL_INLINE index_t at(index_t index) { return index; }
};

template <class Parameter>
  requires std::is_same_v<Parameter, row_input> || std::is_same_v<Parameter, column_input>
struct binding<Parameter> {
  index_t columns;

  WEFT_DETAIL_INLINE explicit binding(const function_operand& operand)
      : columns(read_operand<index_t>(operand)) {}
  WEFT_DETAIL_INLINE index_t at(index_t index) const {
    return std::is_same_v<Parameter, row_input> ? index / columns : index % columns;
  }
};

template <>
struct binding<failure_input> {
  failure reporter;

  WEFT_DETAIL_INLINE explicit binding(const function_operand& operand)
      : binding(read_operand<failure_place>(operand)) {}
  WEFT_DETAIL_INLINE explicit binding(failure_place given)
      : reporter(*global_pointer<std::uint64_t>(given.stamp), given.launch) {}
  WEFT_DETAIL_INLINE const failure& at(index_t /*index*/) const { return reporter; }
};

/// One of the library's own, which its function takes as it is.
template <class Parameter>
  requires std::is_same_v<Parameter, misfit_input> || std::is_same_v<Parameter, tile_input>
struct binding<Parameter> {
  using place = std::remove_cvref_t<received<Parameter>>;
  place held;

  WEFT_DETAIL_INLINE explicit binding(const function_operand& operand) : held(read_operand<place>(operand)) {}
  WEFT_DETAIL_INLINE explicit binding(const place& given) : held(given) {}
  WEFT_DETAIL_INLINE const place& at(index_t /*index*/) const { return held; }
};

template <class T>
struct binding<sums_input<T>> {
  keyed_sums<T> sums;

  WEFT_DETAIL_INLINE explicit binding(const function_operand& operand)
      : sums(read_operand<sums_place>(operand)) {}
  WEFT_DETAIL_INLINE explicit binding(const sums_place& given) : sums(given) {}
  WEFT_DETAIL_INLINE const keyed_sums<T>& at(index_t /*index*/) const { return sums; }
};

template <class Parameter>
struct binding<at_any<Parameter>> {
  binding<Parameter> inner;

  WEFT_DETAIL_INLINE explicit binding(const function_operand& operand) : inner(operand) {}
  WEFT_DETAIL_INLINE const binding<Parameter>& at(index_t /*index*/) const { return inner; }
};

} // namespace weft::detail
