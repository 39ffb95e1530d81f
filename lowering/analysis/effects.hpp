#pragma once

#include "lowering/analysis/address_set.hpp"
#include "lowering/ir/ir.hpp"

#include <vector>

// What nodes read and write.
namespace weft::detail {

struct effects {
  std::vector<register_id> reads;
  std::vector<register_id> writes;
  std::vector<memory_access> memory;
  /// Whether it may touch any other memory.
  bool opaque = false;
  /// Whether it can end the run, by a failure or a cancellation.
  bool can_stop = false;
};

effects effects_of(const node& root);
effects effects_of(const body& nodes);
/// Those of `holder` without its bodies.
effects own_effects(const node& holder);

/// The memory in `done`, and that of its vars.
std::vector<memory_access> accesses_of(const ir& program, effects done);

/// Whether both touch the same elements, each from the call for its own position.
bool same_elements(const memory_access& first, const memory_access& second);
/// Whether the order of the two matters to memory, declared or not.
bool memory_conflict(const effects& first, const effects& second);
/// Whether the two can change places.
bool independent(const effects& first, const effects& second);

} // namespace weft::detail
