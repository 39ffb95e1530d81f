#include "lowering/build/step_arrays.hpp"

#include "lowering/analysis/effects.hpp"

#include <fmt/format.h>
#include <range/v3/algorithm/find.hpp>

namespace weft::detail {

const array_use& step_arrays::add(const operand& given, std::size_t ordinal) {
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
  if (!by_element)
    place.memory.slice_bytes = 0;
  place.memory.is_aligned =
      by_element && source->kind == value_kind::constant && place.memory.begin % max_alignment == 0;
  return arrays_.emplace_back(array_use{.source = source, .place = std::move(place), .ordinal = ordinal});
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
  if (may_coincide && same_elements(one.memory, other.memory))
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
  at_.check(may_coincide ? overlap && binary(operation::unequal, one.data, other.data) : overlap,
            fault::overlap);
}

} // namespace weft::detail
