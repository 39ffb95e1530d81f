#include <weft/dsl/core/errors.hpp>
#include <weft/dsl/syntax/function_type.hpp>
#include <weft/dsl/syntax/value.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <optional>
#include <string>

namespace weft::detail {
namespace {

// Lowering, and the destructor, recurse through a value.
constexpr std::size_t max_cuts = 256;
constexpr std::size_t max_depth = 1024;

constexpr data_type boolean = data_type_of<bool>();

value copied_constant(const void* object, data_type type) {
  value made;
  made.type = type;
  made.bytes = std::make_shared<std::byte[]>(type.size);
  std::memcpy(made.bytes.get(), object, type.size);
  return made;
}

value_ptr share(value made) { return std::make_shared<const value>(std::move(made)); }

value with_operands(value_kind kind, data_type type, std::initializer_list<value_ptr> operands) {
  value made;
  made.kind = kind;
  made.type = type;
  made.operands = operands;
  made.has_effects = kind != value_kind::operation && kind != value_kind::size;
  for (const value_ptr& part : operands) {
    made.depth = std::max(made.depth, part->depth + 1);
    made.cuts = std::max(made.cuts, part->cuts);
    made.has_effects = made.has_effects || part->has_effects;
  }
  if (made.depth > max_depth)
    throw usage_error(fmt::format(
        "a scalar has operations more than {} deep; assign(...) a part of it to a var, or use a loop",
        max_depth));
  return made;
}

data_type promoted(data_type type) { return type.size < sizeof(int) ? data_type_of<int>() : type; }

} // namespace

value_holder::value_holder(value_ptr&& source) noexcept : source_(std::move(source)) {}
value_holder::value_holder(const value_holder& other) noexcept = default;
value_holder& value_holder::operator=(const value_holder& other) noexcept = default;
value_holder::~value_holder() = default;

value_ptr constant_bytes(const void* object, data_type type) { return share(copied_constant(object, type)); }

value_ptr constant_object(void* object, data_type type, void (*destroy)(void*)) {
  value made;
  made.bytes = std::shared_ptr<void>(object, destroy);
  made.type = type;
  return share(std::move(made));
}

value_ptr variable(device owner, const void* initial, data_type type) {
  value made;
  made.kind = value_kind::variable;
  made.type = type;
  made.memory = storage::for_user(owner, 1, type.size, memory_space::device);
  made.memory->initialise(initial, type.size);
  return share(std::move(made));
}

value_ptr problem_number(const batch_scope& batch) {
  value made;
  made.kind = value_kind::problem;
  made.type = data_type_of<index_t>();
  made.bytes = batch.mark();
  return share(std::move(made));
}

const storage& storage_of(const value& variable) {
  if (!variable.memory)
    throw usage_error(
        "a problem's number has no value on the host, since the function of batched(...) is called once "
        "for all problems; use it as a scalar, as in b[k] or when(k == 0, ...)");
  return *variable.memory;
}

value_ptr constant_array(const void* data, index_t size, std::size_t element_size, storage_ptr owner) {
  if (size < 0)
    throw usage_error(fmt::format("a view cannot have {} elements; give a size of 0 or more", size));
  if (data == nullptr && size > 0)
    throw usage_error(fmt::format("a view of {} elements has a null pointer; allocate it first", size));
  const raw_array place{.data = const_cast<void*>(data), .size = size};
  value made = copied_constant(&place, data_type_of<raw_array>());
  made.element_size = element_size;
  made.capacity = size;
  made.memory = std::move(owner);
  return share(std::move(made));
}

value_ptr allocated_array(device owner, index_t size, std::size_t element_size, memory_space space) {
  const storage_ptr memory = storage::for_user(owner, size, element_size, space);
  return constant_array(memory->data(), size, element_size, memory);
}

value_ptr derived(value_kind kind, data_type type, std::initializer_list<value_ptr> operands) {
  return share(with_operands(kind, type, operands));
}

value_ptr computed(operation code, data_type type, std::initializer_list<value_ptr> operands) {
  value made = with_operands(value_kind::operation, type, operands);
  made.code = code;
  const bool divides = code == operation::divide || code == operation::remainder;
  made.has_effects = made.has_effects || (divides && type.kind != type_kind::floating);
  return share(std::move(made));
}

value_ptr converted(const value_ptr& source, data_type type) {
  return source->type == type ? source : computed(operation::convert, type, {source});
}

value_ptr combined(operation code, data_type common, const value_ptr& left, const value_ptr& right) {
  const bool shifts = code == operation::shift_left || code == operation::shift_right;
  const bool compares = code >= operation::equal && code <= operation::at_most;
  return computed(code, compares ? boolean : common,
                  {converted(left, common), converted(right, shifts ? data_type_of<unsigned>() : common)});
}

value_ptr extreme_of(bool larger, data_type result, const value_ptr& left, const value_ptr& right) {
  const operation code = larger ? operation::maximum : operation::minimum;
  const auto is = [](const value_ptr& side, type_kind kind) { return side->type.kind == kind; };
  const bool left_has_sign = is(left, type_kind::signed_integer);
  const value_ptr& with_sign = left_has_sign ? left : right;
  const value_ptr& other = left_has_sign ? right : left;
  if (!is(with_sign, type_kind::signed_integer) || !is(other, type_kind::unsigned_integer) ||
      other->type.size < promoted(with_sign->type).size)
    return converted(combined(code, promoted(result), left, right), result);
  const value_ptr is_negative = combined(operation::less, promoted(with_sign->type), with_sign, constant(0));
  return computed(operation::choose, result,
                  {is_negative, converted(larger ? other : with_sign, result),
                   converted(combined(code, other->type, left, right), result)});
}

value_ptr negation(const value_ptr& source) {
  return combined(operation::xor_bits, boolean, source, constant(true));
}

value_ptr as_passes(const value_ptr& count) {
  const bool may_wrap = count->type == data_type_of<std::uint64_t>();
  return converted(may_wrap ? combined(operation::minimum, count->type, count,
                                       constant(std::numeric_limits<index_t>::max()))
                            : count,
                   data_type_of<index_t>());
}

value_ptr called(const function_type& function, std::initializer_list<value_ptr> operands,
                 std::span<const narrowing> narrowings) {
  value made = with_operands(value_kind::call, function.result, operands);
  made.function = &function;
  made.narrowings.assign(narrowings.begin(), narrowings.end());
  made.narrowings.resize(operands.size() - 1);
  return share(std::move(made));
}

value_ptr required(const value_ptr& source, const value_ptr& holds, std::string message) {
  value made = with_operands(value_kind::required, source->type, {source, holds});
  made.bytes = std::make_shared<std::string>(std::move(message));
  return share(std::move(made));
}

std::optional<index_t> known_index(const value& number) {
  if (number.kind != value_kind::constant)
    return std::nullopt;
  return *static_cast<const index_t*>(number.bytes.get());
}

value_ptr element_of(const value_ptr& array, const value_ptr& index, data_type type) {
  if (const auto known = known_index(*index); known && (*known < 0 || *known >= array->capacity))
    throw usage_error(fmt::format("index {} is outside an array of {} elements; keep it below the size",
                                  *known, array->capacity));
  return derived(value_kind::element, type, {array, index});
}

value_ptr slice_of(const value_ptr& array, const value_ptr& offset, const value_ptr& count) {
  const std::optional<index_t> first = known_index(*offset);
  const std::optional<index_t> size = known_index(*count);
  if (first && size) {
    if (*first < 0 || *size < 0 || *first > array->capacity || *size > array->capacity - *first)
      throw usage_error(
          fmt::format("slice({}, {}) leaves an array of {} elements; keep offset + count within its size",
                      *first, *size, array->capacity));
    if (array->kind == value_kind::constant)
      return constant_array(static_cast<std::byte*>(fixed_memory(*array).data) +
                                static_cast<std::size_t>(*first) * array->element_size,
                            *size, array->element_size, array->memory);
  }
  value made = with_operands(value_kind::slice, array->type, {array, offset, count});
  made.element_size = array->element_size;
  made.capacity = size && *size >= 0 ? std::min(*size, array->capacity) : array->capacity;
  if (++made.cuts > max_cuts)
    throw usage_error(fmt::format("finding this array takes more than {} slices that the device works out; "
                                  "slice the original array instead of its slices, and keep offsets in vars",
                                  max_cuts));
  return share(std::move(made));
}

raw_array fixed_memory(const value& array) { return *static_cast<const raw_array*>(array.bytes.get()); }

} // namespace weft::detail
