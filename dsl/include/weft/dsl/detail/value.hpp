#pragma once

#include <weft/dsl/config.hpp>
#include <weft/dsl/detail/storage.hpp>
#include <weft/dsl/runs_on_cpu.hpp>

#include <cstddef>
#include <memory>
#include <vector>

// An expression keeps its code in its type and its data in the untyped values below. So steps that differ
// only in their data share device code, and nothing after this layer needs to be a template.
namespace weft::detail {

struct operation_type;
struct kernel_description;
struct value;
using value_ptr = std::shared_ptr<const value>;
using kernel_list = std::vector<const kernel_description*>;

/// How a step uses the memory of an array or, with `updates`, of a var.
enum class access : std::uint8_t { none, in, out, inout, reads, writes, updates };

/// An array as device code finds it. Slices and slots are scalars of this type.
struct raw_array {
  void* data;
  index_t size;
};

struct operand {
  value_ptr source;
  access use = access::none;
};

/// The data of a scalar expression: its leaves, from left to right.
struct term {
  // Out of line, or they would be much of the host code in a user's file.
  term();
  term(const term& other);
  term(term&& other) noexcept;
  term& operator=(const term& other);
  term& operator=(term&& other) noexcept;
  ~term();

  std::vector<operand> operands;
  bool can_fail = false;
};

enum class value_kind : std::uint8_t { constant, variable, parameter, computed };

struct value {
  value_kind kind = value_kind::constant;
  std::size_t size = 0;
  /// Not zero when the value is a `raw_array`.
  std::size_t element_size = 0;
  /// The most elements that an array can have.
  index_t capacity = 0;

  /// A constant's object, or the host's copy of a parameter.
  std::shared_ptr<void> bytes;
  /// A variable's memory, or the owner of a constant array's.
  storage_ptr memory;

  /// What evaluates a computed value, and from what.
  const operation_type* operation = nullptr;
  term inputs;
  /// The number of arrays that are worked out on the way to this one, itself included.
  std::size_t cuts = 0;
  /// Device code for `operation`, once the type that would have supplied it is erased.
  kernel_list kernels;
};

value_ptr constant_bytes(const void* object, std::size_t size);
value_ptr constant_object(void* object, std::size_t size, void (*destroy)(void*));
value_ptr variable(device owner, const void* initial, std::size_t size);
value_ptr constant_array(const void* data, index_t size, std::size_t element_size, storage_ptr owner = {});
value_ptr allocated_array(device owner, index_t size, std::size_t element_size, memory_space space);
value_ptr computed(const operation_type& operation, term inputs, std::size_t size);
/// The array that `operation` cuts from the first of `inputs`.
value_ptr computed_array(const operation_type& operation, term inputs, kernel_list kernels = {});

template <class T>
value_ptr constant(const T& object) {
  static_assert(storable<T> || is_host_device_lambda<T> || is_device_lambda<T>,
                "weft: a value or function object that goes to the device must be trivially copyable and "
                "aligned to at most 16 bytes; pass arrays and vars as arguments instead of holding them");
  // nvcc's host side of a WEFT_FN lambda owns memory, so the object has to outlive copies of its bytes.
  if constexpr (std::is_trivially_copyable_v<T>)
    return constant_bytes(std::addressof(object), sizeof(T));
  else
    return constant_object(new T(object), sizeof(T), [](void* held) { delete static_cast<T*>(held); });
}

term leaf_term(value_ptr source);
const value_ptr& first_leaf(const term& data);
term join(term left, const term& right);

/// Whether `divisor` may turn out zero: all but a literal that is not.
bool may_be_zero(const term& divisor);
term slice_term(const term& array, const term& offset, const term& count);
term element_term(const term& array, const term& index);
void check_index(const value& array, index_t index);
/// A slice at host offsets, which stays a constant when `array` is one.
value_ptr host_slice(const value_ptr& array, index_t offset, index_t count);
/// The memory of an array whose place is known on the host.
raw_array fixed_memory(const value& array);

} // namespace weft::detail
