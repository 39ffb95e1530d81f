#include "lowering/build/step_call.hpp"

#include "lowering/build/draws.hpp"
#include "lowering/build/integer_checks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <range/v3/algorithm/contains.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace weft::detail {
namespace {

using role = argument_syntax::role;

/// Each warp keeps a reduction's value in shared memory.
constexpr std::size_t max_total_size = 512;

/// Such as "3 x 4".
std::string describe_shape(const std::vector<expr>& extents) {
  std::vector<std::string> words;
  for (const expr& extent : extents) {
    const std::optional<index_t> known = known_index(extent);
    words.push_back(known ? std::to_string(*known) : "?");
  }
  return fmt::format("{}", fmt::join(words, " x "));
}

expr differ(const std::vector<expr>& first, const std::vector<expr>& second) {
  expr any = truth(first.size() != second.size());
  for (std::size_t axis = 0; axis < std::min(first.size(), second.size()); ++axis)
    any = any || binary(operation::unequal, first[axis], second[axis]);
  return any;
}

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
  const array_use& used = arrays_.add(given, ordinal);
  const array_place& place = used.place;
  declares_array_ = declares_array_ || given.content.source->element_size != 0;
  const parameter_kind kind = step_.function->parameters[call.arguments.size()].kind;
  if (kind != parameter_kind::sums) {
    call.arguments.push_back(kind == parameter_kind::array ? pair_of(place.data, place.size) : place.data);
    if (kind == parameter_kind::array && given.grid)
      add_grid(given, used);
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

/// The parts that follow the array, as `grid_parameters.hpp` lists them.
void step_call::add_grid(const argument_syntax& given, const array_use& used) {
  const std::size_t array_argument = call.arguments.size() - 1;
  call.arguments.insert(call.arguments.end(), used.extents.begin(), used.extents.end());
  call.arguments.insert(call.arguments.end(), used.strides.begin(), used.strides.end());
  if (!used.follows_extent)
    return;
  for (const expr& count : used.extents) {
    if (used.extents.size() > 1)
      at_.forbid(less(index_constant(std::numeric_limits<int>::max()), count), values_.program(),
                 fmt::format("argument {} has an axis of 2^31 elements or more; take it in several windows",
                             used.ordinal));
    const expr divisor = convert(binary(operation::maximum, count, index_constant(1)), word_type);
    call.arguments.push_back(
        convert(binary(operation::divide, number(word_type, ~std::uint64_t{0}), divisor), index_type));
  }
  call.arguments.push_back(index_constant(0));
  if (given.kind != role::neighbours)
    return;
  // A stage calls the function for other positions than its own.
  if (!step_.staging)
    arrays_.add_stencil(
        {.reach = given.reach, .array_argument = array_argument, .rule_argument = call.arguments.size()});
  call.arguments.push_back(constant_expr(given.setting));
  if (values_.device().checks_reach)
    add_failure(fmt::format(
        "it read past the reach of argument {}; raise the R of neighbours<R> to the largest offset",
        used.ordinal));
  else
    call.arguments.push_back(pair_of(number(word_type, 0), number(word_type, 0)));
}

void step_call::add_late(const argument_syntax& given, std::initializer_list<expr> operands) {
  late_.push_back({.given = &given, .index = call.arguments.size()});
  call.arguments.insert(call.arguments.end(), operands);
}

void step_call::number_draws() {
  for (const auto [given, index] : late_) {
    if (given->kind != role::draws)
      continue;
    const register_id step_number = add_temporary(values_.program(), word_type);
    number_drawing_step(values_, *given, step_number, at_);
    call.arguments[index + 1] = read(values_.program(), step_number);
  }
}

void step_call::add_argument(const argument_syntax& given, std::size_t ordinal) {
  const expr zero = index_constant(0);
  if (given.kind == role::operand || given.kind == role::neighbours) {
    add_operand(given, ordinal);
  } else if (given.kind == role::position || given.kind == role::row || given.kind == role::column) {
    add_late(given, {zero});
  } else if (given.kind == role::axis) {
    add_late(given, {zero, zero, zero});
  } else if (given.kind == role::draws) {
    add_late(given, {values_.scalar(given.setting, at_), zero, zero});
  } else if (given.kind == role::failure) {
    if (ranges::contains(failures_, fault::reported, &failure_check::reason))
      fail(two_failures);
    failures_.push_back({.slot = add_slot(word_size)});
    call.arguments.push_back(place_of(failures_.back().slot));
    values_.program().statements[at_.statement].message = given.message;
  }
}

void step_call::settle_extent() {
  const std::vector<expr> shape = settle_shape();
  if (!has_over_)
    take_extent_from_elements();
  check_elements();
  estimate_extent();
  settle_coordinates(shape);
}

/// That of the element arguments which have one, or else that of `over`. A shape of two axes has to be that
/// of `over(rows, columns)` too.
std::vector<expr> step_call::settle_shape() {
  const array_use* first = nullptr;
  const auto compare = [&](const array_use& used, const std::vector<expr>& wanted, const std::string& other) {
    at_.forbid(differ(used.extents, wanted), values_.program(),
               fmt::format("argument {} has the shape {}, and {} has {}; give element arguments one shape, "
                           "take a window, or "
                           "pass the array with reads(...)",
                           used.ordinal, describe_shape(used.extents), other, describe_shape(wanted)));
  };
  for (const array_use& used : arrays_.all()) {
    if (!used.follows_extent || used.extents.empty())
      continue;
    if (first != nullptr)
      compare(used, first->extents, fmt::format("argument {}", first->ordinal));
    else
      first = &used;
  }
  if (first == nullptr)
    return columns ? std::vector{rows, *columns} : std::vector<expr>{};
  if (first->extents.size() == 2 && columns) {
    compare(*first, {rows, *columns}, "over(...)");
  } else if (first->extents.size() == 2 && !has_over_) {
    rows = first->extents.front();
    columns = first->extents.back();
  }
  return first->extents;
}

void step_call::take_extent_from_elements() {
  const array_use* chosen = nullptr;
  for (const array_use& used : arrays_.all())
    if (used.follows_extent && (chosen == nullptr || (used.fixed() && !chosen->fixed())))
      chosen = &used;
  if (chosen == nullptr)
    fail("nothing says how many elements it covers; add over(n), or an in, out or inout argument");
  extent = chosen->count();
}

void step_call::check_elements() {
  const std::optional<index_t> known = known_index(extent);
  bounds.most = std::max<index_t>(known.value_or(std::numeric_limits<index_t>::max()), 0);
  bool checked = false;
  for (const array_use& used : arrays_.all()) {
    if (!used.follows_extent)
      continue;
    const expr count = used.count();
    const index_t size =
        used.strides.empty() ? used.source->capacity : known_index(count).value_or(used.source->capacity);
    if (known && (size < *known || (!has_over_ && used.fixed() && size != *known)))
      fail(fmt::format("argument {} has {} elements, but the step's extent is {}; give element arguments "
                       "equal sizes, slice them, or pass the array with reads(...)",
                       used.ordinal, size, *known));
    bounds.most = std::min(bounds.most, size);
    checked = true;
    if (has_over_)
      at_.check(is_past(extent, count), fault::extent_range, {extent, count});
    else
      at_.check(binary(operation::unequal, extent, count), fault::unequal_extents, {extent, count});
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

void step_call::settle_coordinates(const std::vector<expr>& shape) {
  for (const auto [given, index] : late_) {
    if (given->kind == role::position) {
      check_positions(values_, extent, bounds.most, given->narrows, at_);
    } else if (given->kind == role::row || given->kind == role::column) {
      if (!columns)
        fail("row_position and column_position need over(rows, columns), or an element argument with two "
             "axes");
      call.arguments[index] = *columns;
      check_positions(values_, given->kind == role::row ? rows : *columns, bounds.most, given->narrows, at_);
    } else if (given->kind == role::axis) {
      const auto axis = static_cast<std::size_t>(known_index(*given->setting).value_or(0));
      if (axis >= shape.size())
        fail(fmt::format(
            "axis_position({}) names no axis of its shape, which has {}; count them from 0, and give it an "
            "element argument with axes",
            static_cast<index_t>(axis), shape.size()));
      expr stride = index_constant(1);
      for (const expr& later : std::span(shape).subspan(axis + 1))
        stride = binary(operation::multiply, later, stride);
      call.arguments[index + 1] = stride;
      call.arguments[index + 2] = shape[axis];
      check_positions(values_, shape[axis], bounds.most, given->narrows, at_);
    }
  }
}

} // namespace weft::detail
