#include "lowering/build/step_arrays.hpp"

#include "lowering/analysis/effects.hpp"
#include "lowering/analysis/strided_overlap.hpp"

#include <weft/dsl/steps/resets.hpp>

#include <fmt/format.h>
#include <range/v3/algorithm/find.hpp>

namespace weft::detail {
namespace {

/// An address as a constant, and what the device adds to that.
std::pair<std::uint64_t, std::optional<expr>> split_address(const expr& place) {
  if (const auto* const fixed = place.as<address_expr>())
    return {fixed->offset, std::nullopt};
  if (const auto* const sum = place.as<operation_expr>(); sum != nullptr && sum->code == operation::add) {
    if (const auto* const offset = sum->operands.back().as<number_expr>()) {
      auto [constant, rest] = split_address(sum->operands.front());
      return {constant + offset->bits, std::move(rest)};
    }
  }
  return {0, place};
}

/// Nothing if the device decides any.
std::optional<std::vector<strided_axis>> axes_of(const array_use& used) {
  const auto element = static_cast<index_t>(used.place.memory.element_size);
  std::vector<strided_axis> axes{{.extent = element}};
  const bool has_gaps = !used.strides.empty();
  for (std::size_t axis = 0; axis < (has_gaps ? used.strides.size() : 1); ++axis) {
    const std::optional<index_t> extent = known_index(has_gaps ? used.extents[axis] : used.place.size);
    const std::optional<index_t> stride = has_gaps ? known_index(used.strides[axis]) : 1;
    if (!extent || !stride)
      return std::nullopt;
    axes.push_back({.extent = *extent, .stride = std::max<index_t>(*stride, 1) * element});
  }
  return axes;
}

/// Whether one is seen to lie in the gaps of the other, or beside it.
bool are_apart(const array_use& first, const array_use& second) {
  const auto [first_start, first_rest] = split_address(first.place.data);
  const auto [second_start, second_rest] = split_address(second.place.data);
  const auto first_axes = axes_of(first);
  const auto second_axes = axes_of(second);
  return first_rest == second_rest && first_axes && second_axes &&
         !may_overlap(*first_axes, *second_axes, static_cast<index_t>(second_start - first_start));
}

/// Whether its elements lie a multiple of their size after the start of an allocation.
bool is_in_buffer(const value& array) {
  return array.kind == value_kind::slice ? is_in_buffer(*array.operands.front()) : array.memory != nullptr;
}

} // namespace

expr array_use::count() const {
  if (strides.empty())
    return place.size;
  expr product = index_constant(1);
  for (const expr& extent : extents)
    product = binary(operation::multiply, extent, product);
  return product;
}

const array_use& step_arrays::add(const argument_syntax& argument, std::size_t ordinal) {
  const operand& given = argument.content;
  value_ptr source = given.source;
  if (source->element_size == 0) {
    values_.variable(source, at_.statement);
    source = constant_array(source->memory->data(), 1, source->type.size, source->memory);
  }
  const auto earlier = ranges::find(arrays_, source, &array_use::source);
  array_place place = earlier != arrays_.end() ? earlier->place : values_.array(source, at_);
  const bool by_element = given.use == access::in || given.use == access::out || given.use == access::inout;
  place.memory.writes = given.use != access::in && given.use != access::reads;
  place.memory.elements = by_element ? std::optional(place.data) : std::nullopt;
  place.memory.stencil.reset();
  if (!by_element)
    place.memory.slice_bytes = 0;
  place.memory.is_aligned =
      by_element && source->kind == value_kind::constant && place.memory.begin % max_alignment == 0;
  array_use& added = arrays_.emplace_back(
      array_use{.source = source,
                .place = std::move(place),
                .ordinal = ordinal,
                .follows_extent = by_element || argument.kind == argument_syntax::role::neighbours,
                .alignment = argument.alignment});
  if (argument.grid)
    add_axes(added, *argument.grid);
  return added;
}

void step_arrays::add_stencil(stencil_shape shape) {
  array_use& used = arrays_.back();
  const std::optional<index_t> rows = known_index(used.extents.front());
  const std::optional<index_t> size = known_index(used.place.size);
  if (used.strides.empty() && size && rows && *rows > 0) {
    shape.rows = *rows;
    shape.row_size = *size / *rows;
  }
  used.place.memory.stencil = shape;
}

void step_arrays::add_axes(array_use& used, const grid_value& grid) const {
  for (const value_ptr& extent : grid.extents)
    used.extents.push_back(values_.scalar(extent, at_));
  for (const value_ptr& stride : grid.strides)
    used.strides.push_back(values_.scalar(stride, at_));
  if (used.strides.empty() || !used.by_element())
    return;
  std::vector<expr> layout{used.place.data};
  layout.insert(layout.end(), used.extents.begin(), used.extents.end());
  layout.insert(layout.end(), used.strides.begin(), used.strides.end());
  const data_type type{.size = static_cast<std::uint32_t>(layout.size() * word_size), .alignment = word_size};
  used.place.memory.elements = make_operation(operation::pack, type, std::move(layout));
  used.place.memory.slice_bytes = 0;
}

void step_arrays::add_copy(const array_use& used, direction way, const expr& place,
                           memory_access memory) const {
  const std::size_t element_size = used.source->element_size;
  const reset_functions functions = resets_for(is_in_buffer(*used.source) ? element_size : used.alignment);
  const auto units = static_cast<index_t>(element_size / functions.unit);
  memory_access own = used.place.memory;
  own.element_size = functions.unit;
  own.elements = used.place.data;
  own.is_aligned = used.fixed() && own.begin % max_alignment == 0;
  own.writes = way == direction::from_copy;
  memory.writes = !own.writes;
  const index_t most = used.source->capacity * units;
  at_.add(parallel_loop{
      .extent = binary(operation::multiply, used.place.size, index_constant(units)),
      .bounds = {.most = most, .ample = most, .likely = most},
      .steps = {{.statement = at_.statement,
                 .call = {.target = values_.function(*functions.copies, constant(false), at_.statement),
                          .arguments = own.writes ? std::vector{used.place.data, place}
                                                  : std::vector{place, used.place.data},
                          .memory = {own, memory}}}}});
}

std::vector<memory_access> step_arrays::memory() const {
  std::vector<memory_access> touched;
  touched.reserve(arrays_.size());
  for (const array_use& used : arrays_)
    touched.push_back(used.place.memory);
  return touched;
}

void step_arrays::check_overlaps() const {
  for (auto first = arrays_.begin(); first != arrays_.end(); ++first)
    for (auto second = first + 1; second != arrays_.end(); ++second)
      if (conflict(first->place.memory, second->place.memory))
        check_overlap(*first, *second);
}

void step_arrays::check_overlap(const array_use& first, const array_use& second) const {
  const array_place& one = first.place;
  const array_place& other = second.place;
  // Two references to one element would each be written back, and one write would be lost.
  const bool may_coincide = first.by_element() && second.by_element() &&
                            one.memory.element_size == other.memory.element_size &&
                            one.memory.writes != other.memory.writes;
  if ((may_coincide && same_elements(one.memory, other.memory)) || are_apart(first, second))
    return;
  if (first.fixed() && second.fixed())
    refuse(values_.program(), at_.statement,
           fmt::format(
               "arguments {} and {} overlap and one is written, so the result would depend on the order of "
               "elements; write to another array, or pass this one once with inout(...) or updates(...)",
               first.ordinal, second.ordinal));
  const auto reaches = [](const array_place& from, const array_place& to) {
    return less(index_constant(0), from.size) &&
           less(to.data, advanced(from.data, from.size, from.memory.element_size));
  };
  const expr overlap = reaches(one, other) && reaches(other, one);
  at_.check(may_coincide && first.strides.empty() && second.strides.empty()
                ? overlap && binary(operation::unequal, one.data, other.data)
                : overlap,
            fault::overlap);
}

} // namespace weft::detail
