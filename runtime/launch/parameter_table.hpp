#pragma once

#include "lowering/ir/ir.hpp"
#include "runtime/core/footprint.hpp"

#include <weft/dsl/data/bind.hpp>

#include <span>
#include <unordered_map>
#include <vector>

namespace weft::detail {

/// What one launch binds.
struct bound_parameters {
  /// The constant for each of `ir::parameters`.
  std::vector<value_ptr> contents;
  footprint memory;
};

/// A program's params and slots, and what a launch may bind to them. The passes took each slot to share no
/// memory with anything else, so that is checked here wherever a write makes it matter.
class parameter_table {
public:
  /// `program` must outlive the table.
  parameter_table(const ir& program, target device);

  /// What every launch uses, whatever it binds.
  const footprint& fixed_memory_used() const { return fixed_; }

  /// Throws `usage_error` unless all can be used together.
  bound_parameters resolve(std::span<const launch_binding* const> bindings) const;

  void write(const std::vector<value_ptr>& contents, launch_record& record) const;

private:
  struct slot_use {
    std::size_t parameter = 0;
    bool written = false;
  };

  std::string describe_slot(const slot_use& used) const;
  void check_place(const slot_use& used, const value& array) const;
  /// `bound` has an entry for each slot.
  void check_overlaps(const std::vector<memory_access>& bound) const;
  [[noreturn]] void refuse_overlap(const slot_use& used, const memory_access& bound) const;

  const ir& program_;
  target device_;
  std::unordered_map<const value*, std::size_t> indices_;
  std::vector<slot_use> slots_;
  footprint fixed_;
  /// The same without what functions reach through pointers, which the plan allows any slot to overlap.
  footprint declared_;
};

} // namespace weft::detail
