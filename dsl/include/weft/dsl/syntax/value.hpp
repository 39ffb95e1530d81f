#pragma once

#include <weft/dsl/core/config.hpp>
#include <weft/dsl/core/data_type.hpp>
#include <weft/dsl/core/runs_on_cpu.hpp>
#include <weft/dsl/core/storage.hpp>

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

// Scalars and arrays as they were written. A handle's type says only what it holds, and its formula is a tree
// of these values. So nothing after this layer needs to be a template.
namespace weft::detail {

struct function_type;
struct value;
using value_ptr = std::shared_ptr<const value>;

/// How a step uses the memory of an array or, with `updates`, of a var.
enum class access : std::uint8_t { none, in, out, inout, reads, writes, updates };

/// An array as device code finds it.
struct raw_array {
  void* data;
  index_t size;
};

struct operand {
  value_ptr source;
  access use = access::none;
};

/// The comments name the operands.
enum class value_kind : std::uint8_t {
  constant,
  variable,
  parameter,
  problem,   // none: it is the number of a batch's problem
  operation, // those of `value::code`
  call,      // the function object, then its arguments
  narrowed,  // an integer, which has to fit the value's own type
  slice,     // an array, an offset, a count
  element,   // an array, an index
  size,      // an array
  extents,   // a count for each axis, whose product has to fit an `index_t`
  required,  // a value, and a `bool` that has to be true wherever that is used
};

struct value {
  value_kind kind = value_kind::constant;
  data_type type;
  /// Not zero for an array.
  std::size_t element_size = 0;
  /// The most elements that an array can have.
  index_t capacity = 0;

  /// A constant's object, the host's copy of a parameter, the `batch_mark` of a problem's number, or the
  /// `std::string` that describes what is required.
  std::shared_ptr<void> bytes;
  /// A variable's memory, or the owner of a constant array's.
  storage_ptr memory;

  operation code = operation::add;
  const function_type* function = nullptr;
  /// One for each argument of a call.
  std::vector<narrowing> narrowings;
  std::vector<value_ptr> operands;

  /// The longest way down through `operands`, and the slices that are worked out on the way to this value.
  std::size_t depth = 0;
  std::size_t cuts = 0;
  /// Whether working it out reads an array, calls a function or can fail.
  bool has_effects = false;
};

/// What every scalar and array holds. Its members are out of line, which keeps a long workflow quick to
/// compile. It has no move, so that it is never empty.
class value_holder {
public:
  explicit value_holder(value_ptr&& source) noexcept;
  value_holder(const value_holder& other) noexcept;
  value_holder& operator=(const value_holder& other) noexcept;
  ~value_holder();

  friend const value_ptr& value_of(const value_holder& self) { return self.source_; }

private:
  value_ptr source_;
};

value_ptr constant_bytes(const void* object, data_type type);
value_ptr constant_object(void* object, data_type type, void (*destroy)(void*));
value_ptr variable(device owner, const void* initial, data_type type);
value_ptr problem_number(const batch_scope& batch);
/// Throws `usage_error` for a problem's number, which has none.
const storage& storage_of(const value& variable);
value_ptr constant_array(const void* data, index_t size, std::size_t element_size, storage_ptr owner = {});
value_ptr allocated_array(device owner, index_t size, std::size_t element_size, memory_space space);

template <class T>
value_ptr constant(const T& object) {
  static_assert(storable<T> || is_host_device_lambda<T> || is_device_lambda<T>,
                "weft: a value or function object that goes to the device must be trivially copyable and "
                "aligned to at most 16 bytes; pass arrays and vars as arguments instead of holding them");
  // nvcc's host side of a WEFT_FN lambda owns memory, so the object has to outlive copies of its bytes.
  if constexpr (std::is_trivially_copyable_v<T>)
    return constant_bytes(static_cast<const void*>(std::addressof(object)), data_type_of<T>());
  else
    return constant_object(new T(object), data_type_of<T>(),
                           [](void* held) { delete static_cast<T*>(held); });
}

/// A value of any `kind` that has nothing but operands.
value_ptr derived(value_kind kind, data_type type, std::initializer_list<value_ptr> operands);
value_ptr computed(operation code, data_type type, std::initializer_list<value_ptr> operands);
/// `source` itself if it has that built-in type already.
value_ptr converted(const value_ptr& source, data_type type);
/// `code` on the two once they are converted to `common`. A comparison gives a `bool`.
value_ptr combined(operation code, data_type common, const value_ptr& left, const value_ptr& right);
/// The smaller or the larger by value, as a `result`.
value_ptr extreme_of(bool larger, data_type result, const value_ptr& left, const value_ptr& right);
/// `!source`.
value_ptr negation(const value_ptr& source);
/// A number of passes as an `index_t`. No loop reaches the largest, so that stands for all above it.
value_ptr as_passes(const value_ptr& count);
value_ptr called(const function_type& function, std::initializer_list<value_ptr> operands,
                 std::span<const narrowing> narrowings = {});

/// `source`. A step that uses it fails with `message` unless `holds`.
value_ptr required(const value_ptr& source, const value_ptr& holds, std::string message);
/// The value of an `index_t` that is a constant.
std::optional<index_t> known_index(const value& number);

/// Throws `usage_error` for a constant index that no size of the array allows.
value_ptr element_of(const value_ptr& array, const value_ptr& index, data_type type);
/// The same for a constant offset and count. A slice of a constant at those is a constant.
value_ptr slice_of(const value_ptr& array, const value_ptr& offset, const value_ptr& count);
/// The memory of an array whose place is known on the host.
raw_array fixed_memory(const value& array);

} // namespace weft::detail
