#include "lowering/step_lowering.hpp"

#include "lowering/integer_checks.hpp"
#include "lowering/step_arrays.hpp"

#include <range/v3/algorithm/all_of.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>

namespace weft::detail {
namespace {

constexpr index_t unbounded = std::numeric_limits<index_t>::max();
/// Each warp and each block keeps a reduction's value in the frame.
constexpr std::size_t max_total_size = 512;

class step_lowering {
public:
  step_lowering(ir& program, value_lowering& values, const syntax& step, const insertion& at)
      : program_(program), values_(values), step_(step), at_(at) {}

  void run() {
    values_.check_operation(*step_.operation, at_.statement);
    call_.statement = at_.statement;
    call_.operation = step_.operation;
    call_.arguments.reserve(step_.arguments.size());
    lower_over();
    for (std::size_t index = 0; index < step_.arguments.size(); ++index)
      lower_argument(step_.arguments[index], index);
    const bool single = step_.kind == syntax_kind::once;
    if (single && has_over_)
      fail("once has no extent; remove over(...), or use each");
    if (!single) {
      settle_extent();
      estimate_extent();
      check_coordinates();
    }
    arrays_.check_overlaps();
    if (step_.target)
      add_target();

    call_.memory = arrays_.memory();
    call_.leader_only = single;
    call_.isolated = step_.opaque;
    call_.barrier = step_.opaque || !declares_array_;
    call_.aligned = ranges::all_of(arrays_.all(), [](const array_use& used) {
      return used.fixed() && used.memory.begin % max_alignment == 0;
    });
    at_.out.push_back(action_node(single ? node_kind::scalar : node_kind::sweep, std::move(call_)));
  }

private:
  [[noreturn]] void fail(const std::string& cause) const { refuse(program_, at_.statement, cause); }

  void add_check(opcode code, std::vector<argument> arguments) const {
    at_.add(builtin(code, at_.statement, std::move(arguments))).can_stop = true;
  }

  void lower_over() {
    for (const argument_syntax& given : step_.arguments) {
      if (given.kind != argument_syntax::role::extent)
        continue;
      if (std::exchange(has_over_, true))
        fail("it has over(...) twice; for two dimensions write over(rows, columns)");
      call_.extent = values_.lower_shape(given.extent.rows, at_);
      if (given.extent.columns)
        multiply_extent(values_.lower_shape(given.extent.columns, at_));
      if (call_.extent.constant && constant_index(call_.extent) < 0)
        fail("the extent in over(...) is negative or too large; give counts of 0 or more");
    }
  }

  void multiply_extent(const argument& columns) {
    rows_ = call_.extent;
    columns_ = columns;
    if (call_.extent.constant && columns.constant) {
      const index_t rows = constant_index(call_.extent);
      const index_t width = constant_index(columns);
      const bool valid = rows >= 0 && width >= 0 && (width == 0 || rows <= unbounded / width);
      call_.extent = literal(valid ? rows * width : index_t{-1});
      return;
    }
    const cell_id product = add_temporary(program_, sizeof(index_t));
    at_.add(builtin(opcode::multiply, at_.statement, {writing(product), call_.extent, columns}));
    call_.extent = reading(product);
  }

  void lower_argument(const argument_syntax& given, std::size_t ordinal) {
    using role = argument_syntax::role;
    if (given.kind == role::operand) {
      call_.arguments.push_back(given.content.use == access::none
                                    ? values_.lower(given.content.source, at_)
                                    : arrays_.add(given.content, ordinal).place);
      declares_array_ = declares_array_ || given.content.source->element_size != 0;
      // The first operand is the function.
      if (ordinal > 0)
        check_scalar(program_, values_, call_.arguments.back(), given.narrows, at_);
    } else if (given.kind == role::row || given.kind == role::column) {
      if (!columns_.constant && columns_.cell == no_cell)
        fail("row_position and column_position need over(rows, columns)");
      call_.arguments.push_back(columns_);
    } else if (given.kind != role::extent) {
      call_.arguments.push_back(number(0));
    }
    if (given.kind == role::failure) {
      if (std::exchange(call_.can_stop, true))
        fail(two_failures);
      program_.statements[at_.statement].message = given.message;
    }
  }

  void settle_extent() {
    if (!has_over_)
      take_extent_from_elements();
    call_.most_elements = call_.extent.constant ? constant_index(call_.extent) : unbounded;
    const bool known = call_.extent.constant != nullptr;
    const array_use* smallest_fixed = nullptr;
    bool checked = known || !has_over_;
    for (const array_use& used : arrays_.all()) {
      if (!used.by_element())
        continue;
      const index_t size = used.source->capacity;
      if (known && (size < constant_index(call_.extent) ||
                    (!has_over_ && used.fixed() && size != call_.most_elements)))
        fail("argument " + std::to_string(used.ordinal) + " has " + std::to_string(size) +
             " elements, but the step's extent is " + std::to_string(constant_index(call_.extent)) +
             "; give element arguments equal sizes, slice them, or pass the array with reads(...)");
      call_.most_elements = std::min(call_.most_elements, size);
      if (used.fixed() && (smallest_fixed == nullptr || size < smallest_fixed->source->capacity))
        smallest_fixed = &used;
      if (!used.fixed() && used.place.cell != extent_source_) {
        add_check(opcode::check_extent, {call_.extent, used.place, number(has_over_ ? 0 : 1)});
        checked = true;
      }
    }
    if (!known && (smallest_fixed != nullptr || !checked)) {
      const raw_array room{.data = nullptr,
                           .size = smallest_fixed != nullptr ? smallest_fixed->source->capacity : unbounded};
      add_check(opcode::check_extent, {call_.extent, literal(room), number(0)});
    }
  }

  void check_coordinates() const {
    using role = argument_syntax::role;
    for (const argument_syntax& given : step_.arguments) {
      const argument& side = given.kind == role::row ? rows_ : columns_;
      if (given.kind == role::position || given.kind == role::row || given.kind == role::column)
        check_positions(program_, values_, given.kind == role::position ? call_.extent : side,
                        call_.most_elements, given.narrows, at_);
    }
  }

  /// A slot tends to be nearly full, and a work list that the device sizes to be a small part of its array.
  void estimate_extent() {
    call_.ample_elements = call_.likely_elements = call_.most_elements;
    if (call_.extent.constant)
      return;
    index_t largest = 0;
    bool has_slot = false;
    for (const array_use& used : arrays_.all()) {
      largest = std::max(largest, used.source->capacity);
      has_slot = has_slot || used.source->kind == value_kind::parameter;
    }
    if (declares_array_)
      call_.ample_elements = std::min(call_.most_elements, largest);
    call_.likely_elements =
        has_slot ? call_.ample_elements
                 : static_cast<index_t>(std::pow(static_cast<double>(call_.ample_elements), 0.75));
  }

  void take_extent_from_elements() {
    const array_use* chosen = nullptr;
    for (const array_use& used : arrays_.all())
      if (used.by_element() && (chosen == nullptr || (used.fixed() && !chosen->fixed())))
        chosen = &used;
    if (chosen == nullptr)
      fail("nothing says how many elements it covers; add over(n), or an in, out or inout argument");
    if (chosen->fixed()) {
      call_.extent = values_.constant_extent(chosen->source->capacity);
      return;
    }
    const cell_id size = add_temporary(program_, sizeof(index_t));
    at_.add(builtin(opcode::size_of, at_.statement, {writing(size), chosen->place}));
    call_.extent = reading(size);
    extent_source_ = chosen->place.cell;
  }

  void add_target() {
    if (step_.operation->total_size > max_total_size)
      fail("its value has " + std::to_string(step_.operation->total_size) +
           " bytes, and a reduction allows " + std::to_string(max_total_size) +
           "; split it into several reductions");
    call_.can_stop = call_.can_stop || values_.narrower_type(step_.arguments.front().narrows).size != 0;
    call_.total = values_.cell_of(step_.target, at_.statement);
  }

  ir& program_;
  value_lowering& values_;
  const syntax& step_;
  const insertion& at_;
  action call_;
  step_arrays arrays_{program_, values_, at_};
  argument rows_;
  argument columns_;
  cell_id extent_source_ = no_cell;
  bool has_over_ = false;
  bool declares_array_ = false;
};

} // namespace

void lower_call_step(ir& program, value_lowering& values, const syntax& step, const insertion& at) {
  step_lowering(program, values, step, at).run();
}

} // namespace weft::detail
