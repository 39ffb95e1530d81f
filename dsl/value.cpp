#include <weft/dsl/detail/operations.hpp>
#include <weft/dsl/detail/value.hpp>
#include <weft/dsl/errors.hpp>

#include <algorithm>
#include <cstring>
#include <span>
#include <string>

namespace weft::detail {
namespace {

/// A step works all of them out again, and lowering recurses through them.
constexpr std::size_t max_cuts = 256;

value copied_constant(const void* object, std::size_t size) {
  value made;
  made.size = size;
  made.bytes = std::make_shared<std::byte[]>(size);
  std::memcpy(made.bytes.get(), object, size);
  return made;
}

value_ptr share(value made) { return std::make_shared<const value>(std::move(made)); }

bool is_literal(const term& data) {
  return data.operands.size() == 1 && first_leaf(data)->kind == value_kind::constant;
}

} // namespace

term::term() = default;
term::term(const term& other) = default;
term::term(term&& other) noexcept = default;
term& term::operator=(const term& other) = default;
term& term::operator=(term&& other) noexcept = default;
term::~term() = default;

value_ptr constant_bytes(const void* object, std::size_t size) {
  return share(copied_constant(object, size));
}

value_ptr constant_object(void* object, std::size_t size, void (*destroy)(void*)) {
  value made;
  made.bytes = std::shared_ptr<void>(object, destroy);
  made.size = size;
  return share(std::move(made));
}

value_ptr variable(device owner, const void* initial, std::size_t size) {
  value made;
  made.kind = value_kind::variable;
  made.size = size;
  made.memory = std::make_shared<const storage>(owner, 1, size, memory_space::device);
  made.memory->initialise(initial, size);
  return share(std::move(made));
}

value_ptr constant_array(const void* data, index_t size, std::size_t element_size, storage_ptr owner) {
  if (size < 0)
    throw usage_error("a view cannot have " + std::to_string(size) + " elements; give a size of 0 or more");
  if (data == nullptr && size > 0)
    throw usage_error("a view of " + std::to_string(size) +
                      " elements has a null pointer; allocate it first");
  const raw_array place{.data = const_cast<void*>(data), .size = size};
  value made = copied_constant(&place, sizeof place);
  made.element_size = element_size;
  made.capacity = size;
  made.memory = std::move(owner);
  return share(std::move(made));
}

value_ptr allocated_array(device owner, index_t size, std::size_t element_size, memory_space space) {
  const auto memory = std::make_shared<const storage>(owner, size, element_size, space);
  return constant_array(memory->data(), size, element_size, memory);
}

value_ptr computed(const operation_type& operation, term inputs, std::size_t size) {
  value made;
  made.kind = value_kind::computed;
  made.size = size;
  made.operation = &operation;
  made.inputs = std::move(inputs);
  return share(std::move(made));
}

value_ptr computed_array(const operation_type& operation, term inputs, kernel_list kernels) {
  const value_ptr whole = first_leaf(inputs);
  value made = *computed(operation, std::move(inputs), sizeof(raw_array));
  made.element_size = whole->element_size;
  made.capacity = whole->capacity;
  made.kernels = std::move(kernels);
  made.cuts = 1;
  for (const operand& input : made.inputs.operands)
    made.cuts += input.source->cuts;
  if (made.cuts > max_cuts)
    throw usage_error(
        "finding this array takes more than " + std::to_string(max_cuts) +
        " slices that the device works out; slice the original array instead of its slices, and "
        "keep offsets in vars");
  return share(std::move(made));
}

term leaf_term(value_ptr source) {
  term made;
  made.operands.push_back({.source = std::move(source)});
  return made;
}

const value_ptr& first_leaf(const term& data) { return data.operands.front().source; }

term join(term left, const term& right) {
  left.operands.insert(left.operands.end(), right.operands.begin(), right.operands.end());
  left.can_fail = left.can_fail || right.can_fail;
  return left;
}

bool may_be_zero(const term& divisor) {
  if (!is_literal(divisor))
    return true;
  const value& literal = *first_leaf(divisor);
  return std::ranges::all_of(std::span(static_cast<const std::byte*>(literal.bytes.get()), literal.size),
                             [](std::byte part) { return part == std::byte{}; });
}

term slice_term(const term& array, const term& offset, const term& count) {
  term made = join(join(array, offset), count);
  made.can_fail = true;
  return made;
}

term element_term(const term& array, const term& index) {
  term made = join(array, index);
  made.operands.front().use = access::reads;
  if (!is_literal(array))
    made.can_fail = true;
  return made;
}

void check_index(const value& array, index_t index) {
  if (index < 0 || index >= array.capacity)
    throw usage_error("index " + std::to_string(index) + " is outside an array of " +
                      std::to_string(array.capacity) + " elements; keep it below the size");
}

raw_array fixed_memory(const value& array) { return *static_cast<const raw_array*>(array.bytes.get()); }

value_ptr host_slice(const value_ptr& array, index_t offset, index_t count) {
  if (offset < 0 || count < 0 || offset > array->capacity || count > array->capacity - offset)
    throw usage_error("slice(" + std::to_string(offset) + ", " + std::to_string(count) +
                      ") leaves an array of " + std::to_string(array->capacity) +
                      " elements; keep offset + count within its size");
  if (array->kind == value_kind::constant)
    return constant_array(static_cast<std::byte*>(fixed_memory(*array).data) +
                              static_cast<std::size_t>(offset) * array->element_size,
                          count, array->element_size, array->memory);
  value made = *computed_array(untyped_slice::type, slice_term(leaf_term(array), leaf_term(constant(offset)),
                                                               leaf_term(constant(count))));
  made.capacity = count;
  return share(std::move(made));
}

} // namespace weft::detail
