#pragma once

#include "lowering/ir.hpp"

#include <unordered_map>

namespace weft::detail {

/// Where new scalar actions go, and for which statement.
struct insertion {
  block& out;
  statement_id statement;
  cell_id guard = no_cell;

  action& add(action made) const;
};

/// Turns values into arguments, adding the scalar actions that compute them. It checks that each belongs on
/// the target device.
class value_lowering {
public:
  value_lowering(ir& program, const target& device) : program_(program), device_(device) {}

  argument lower(const value_ptr& source, const insertion& at);
  /// The same for an extent or an array.
  argument lower_shape(const value_ptr& source, const insertion& at);
  void lower_into(cell_id target, const value_ptr& source, const insertion& at);
  /// The cell of a var or a parameter.
  cell_id cell_of(const value_ptr& source, statement_id user);
  /// The memory that `array` lies within.
  memory_access memory_of(const value_ptr& array, statement_id user);
  bool on_gpu() const { return device_.ordinal >= 0; }
  void check_operation(const operation_type& operation, statement_id user) const;

  /// The type in `narrows`, which only the device may know.
  integer_type narrower_type(const narrowing& narrows) const;

  /// `literal(extent)`. Neighbouring steps mostly have one extent, and share it.
  argument constant_extent(index_t extent);

private:
  void check_owner(const storage& memory, statement_id user) const;

  ir& program_;
  const target& device_;
  std::unordered_map<const value*, cell_id> cells_;
  std::unordered_map<const value*, std::uint64_t> slot_ranges_;
  std::unordered_map<const void*, memory_kind> located_;
  argument last_extent_ = literal(index_t{0});
};

} // namespace weft::detail
