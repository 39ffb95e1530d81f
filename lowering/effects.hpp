#pragma once

#include "lowering/ir.hpp"

#include <vector>

// What nodes read and write.
namespace weft::detail {

struct effects {
  std::vector<cell_id> cells_read;
  std::vector<cell_id> cells_written;
  std::vector<memory_access> memory;
  bool barrier = false;
  bool can_stop = false;
  /// Reads the launch's number, to find its record.
  bool uses_record = false;
};

effects effects_of(const action& doer);
effects effects_of(const node& root);
effects effects_of(const block& nodes);

/// Whether the ranges overlap and one of them is written.
bool conflict(const memory_access& first, const memory_access& second);
/// Whether both touch the same elements, each from the call for its own position.
bool same_elements(const memory_access& first, const memory_access& second);
/// Whether the order of the two matters to memory, declared or not.
bool memory_conflict(const effects& first, const effects& second);
/// Whether the two can change places.
bool independent(const effects& first, const effects& second);

} // namespace weft::detail
