#include "lowering/build/step_call.hpp"

#include "lowering/build/integer_checks.hpp"

#include <fmt/format.h>
#include <range/v3/algorithm/contains.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace weft::detail {
namespace {

using role = argument_syntax::role;

/// Each warp keeps a reduction's value in shared memory.
constexpr std::size_t max_total_size = 512;

} // namespace

index_t likely_work_list(index_t capacity) {
  return static_cast<index_t>(std::pow(static_cast<double>(capacity), 0.75));
}

step_call::step_call(value_builder& values, const syntax& step, const insertion& at)
    : call{.target = values.function(*step.function, step.arguments.front().content.source, at.statement),
           .arguments = {},
           .memory = {}},
      values_(values), step_(step), at_(at),
      // A reduction's operator and identity come last.
      given_(std::span(step.arguments).first(step.arguments.size() - (step.target ? 2 : 0)).subspan(1)) {
  if (const std::size_t size = step.target ? step.arguments.back().content.source->type.size : 0;
      size > max_total_size)
    fail(fmt::format("its value has {} bytes, and a reduction allows {}; split it into several reductions",
                     size, max_total_size));
  build_over();
  // The first argument of `tiles` is its extents.
  for (std::size_t index = 0; index < given_.size(); ++index)
    add_argument(given_[index], index + (step.staging && step.staging->by == grouping::tiles ? 2 : 1));
  const std::vector<memory_access> declared = arrays_.memory();
  call.memory.insert(call.memory.begin(), declared.begin(), declared.end());
  // A step that names no memory and sets nothing is there for some other effect, such as printing.
  const syntax& written = *values.program().statements[at.statement].source;
  call.opaque = written.opaque || (declared.empty() && !step.target && !written.declared);
}

void step_call::fail(const std::string& cause) const { refuse(values_.program(), at_.statement, cause); }

void step_call::add(node_form form) const {
  const bool stands_apart = values_.program().statements[at_.statement].source->opaque;
  at_.add(std::move(form)).shares = stands_apart ? kernel_sharing::own_statement : kernel_sharing::any;
}

void step_call::build_over() {
  for (const argument_syntax& given : given_) {
    if (given.kind != role::extent)
      continue;
    if (std::exchange(has_over_, true))
      fail("it has over(...) twice; for two dimensions write over(rows, columns)");
    extent = rows = values_.scalar(given.extent.rows, at_);
    if (given.extent.columns) {
      const expr width = values_.scalar(given.extent.columns, at_);
      columns = width;
      extent = choose(are_bad_extents({rows, width}), index_constant(-1),
                      binary(operation::multiply, rows, width));
    }
    if (known_index(extent).value_or(0) < 0)
      fail("the extent in over(...) is negative or too large; give counts of 0 or more");
  }
}

work_slot step_call::add_slot(std::size_t bytes) {
  work_slot slot = add_work_slot(values_.program(), bytes);
  call.memory.push_back(slot.memory);
  return slot;
}

expr step_call::place_of(const work_slot& slot) const {
  return pair_of(slot.place, read(values_.program(), launch_register));
}

expr step_call::has_failed(const work_slot& slot) {
  return binary(operation::equal, values_.load(slot.place, word_type, slot.memory, at_),
                read(values_.program(), launch_register));
}

void step_call::add_failure(std::string message) {
  std::vector<std::string>& messages = values_.program().messages;
  failures_.push_back({.slot = add_slot(word_size),
                       .reason = fault::stated,
                       .details = {index_constant(std::ssize(messages))}});
  messages.push_back(std::move(message));
  call.arguments.push_back(place_of(failures_.back().slot));
}

void step_call::add_misfit() {
  narrower_ = values_.narrower_type(step_.arguments.front().narrows);
  if (narrower_.size != 0)
    misfit_ = add_slot(sizeof(misfit_report));
  call.arguments.push_back(misfit_ ? place_of(*misfit_)
                                   : pair_of(number(word_type, 0), number(word_type, 0)));
}

void step_call::check_failures() {
  for (const failure_check& one : failures_)
    at_.check(has_failed(one.slot), one.reason, one.details);
  if (!misfit_)
    return;
  const work_slot& slot = *misfit_;
  const auto member = [&](std::size_t offset) {
    return values_.load(advanced(slot.place, index_constant(1), offset), index_type, slot.memory, at_);
  };
  const expr failed = has_failed(slot);
  at_.check(failed, fault::integer_range,
            {member(offsetof(misfit_report, number)), member(offsetof(misfit_report, is_signed)),
             number(index_type, narrower_.highest())});
}

void step_call::add_operand(const argument_syntax& given, std::size_t ordinal) {
  if (given.content.use == access::none) {
    call.arguments.push_back(values_.scalar(given.content.source, at_));
    check_scalar(values_, call.arguments.back(), given.narrows, at_);
    return;
  }
  const array_place& place = arrays_.add(given.content, ordinal).place;
  declares_array_ = declares_array_ || given.content.source->element_size != 0;
  const parameter_kind kind = step_.function->parameters[call.arguments.size()].kind;
  if (kind != parameter_kind::sums) {
    call.arguments.push_back(kind == parameter_kind::array ? pair_of(place.data, place.size) : place.data);
    return;
  }
  failures_.push_back({.slot = add_slot(word_size),
                       .reason = fault::sums_range,
                       .details = {index_constant(static_cast<index_t>(ordinal)), place.size}});
  call.sums.push_back(
      {.index = call.arguments.size(),
       .bytes = static_cast<std::size_t>(given.content.source->capacity) * place.memory.element_size});
  call.arguments.push_back(make_operation(
      operation::pack, data_type_of<sums_place>(),
      {place.data, place.size, failures_.back().slot.place, read(values_.program(), launch_register)}));
}

void step_call::add_argument(const argument_syntax& given, std::size_t ordinal) {
  if (given.kind == role::operand) {
    add_operand(given, ordinal);
  } else if (given.kind == role::row || given.kind == role::column) {
    if (!columns)
      fail("row_position and column_position need over(rows, columns)");
    call.arguments.push_back(*columns);
  } else if (given.kind == role::position) {
    call.arguments.push_back(index_constant(0));
  } else if (given.kind == role::failure) {
    if (ranges::contains(failures_, fault::reported, &failure_check::reason))
      fail(two_failures);
    failures_.push_back({.slot = add_slot(word_size)});
    call.arguments.push_back(place_of(failures_.back().slot));
    values_.program().statements[at_.statement].message = given.message;
  }
}

void step_call::settle_extent() {
  if (!has_over_)
    take_extent_from_elements();
  check_elements();
  estimate_extent();
  check_coordinates();
}

void step_call::take_extent_from_elements() {
  const array_use* chosen = nullptr;
  for (const array_use& used : arrays_.all())
    if (used.by_element() && (chosen == nullptr || (used.fixed() && !chosen->fixed())))
      chosen = &used;
  if (chosen == nullptr)
    fail("nothing says how many elements it covers; add over(n), or an in, out or inout argument");
  extent = chosen->place.size;
}

void step_call::check_elements() {
  const std::optional<index_t> known = known_index(extent);
  bounds.most = std::max<index_t>(known.value_or(std::numeric_limits<index_t>::max()), 0);
  bool checked = false;
  for (const array_use& used : arrays_.all()) {
    if (!used.by_element())
      continue;
    const index_t size = used.source->capacity;
    if (known && (size < *known || (!has_over_ && used.fixed() && size != *known)))
      fail(fmt::format("argument {} has {} elements, but the step's extent is {}; give element arguments "
                       "equal sizes, slice them, or pass the array with reads(...)",
                       used.ordinal, size, *known));
    bounds.most = std::min(bounds.most, size);
    checked = true;
    if (has_over_)
      at_.check(is_past(extent, used.place.size), fault::extent_range, {extent, used.place.size});
    else
      at_.check(binary(operation::unequal, extent, used.place.size), fault::unequal_extents,
                {extent, used.place.size});
  }
  if (!checked)
    at_.check(less(extent, index_constant(0)), fault::extent_range, {extent});
}

/// A slot tends to be nearly full.
void step_call::estimate_extent() {
  bounds.ample = bounds.likely = bounds.most;
  if (is_constant(extent))
    return;
  index_t largest = 0;
  bool has_slot = false;
  for (const array_use& used : arrays_.all()) {
    largest = std::max(largest, used.source->capacity);
    has_slot = has_slot || used.source->kind == value_kind::parameter;
  }
  if (declares_array_)
    bounds.ample = std::min(bounds.most, largest);
  bounds.likely = has_slot ? bounds.ample : likely_work_list(bounds.ample);
}

void step_call::check_coordinates() const {
  for (const argument_syntax& given : given_) {
    if (given.kind == role::position)
      check_positions(values_, extent, bounds.most, given.narrows, at_);
    else if (columns && (given.kind == role::row || given.kind == role::column))
      check_positions(values_, given.kind == role::row ? rows : *columns, bounds.most, given.narrows, at_);
  }
}

} // namespace weft::detail
