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

bool is_poll(const node& candidate);
/// The end of a loop's `pass`, but before its poll.
block::iterator end_before_poll(block& pass);
bool can_stop(const node& root);
/// Whether `root` is or holds a branch or a loop that no kernel runs.
bool has_conditional_node(const node& root);
bool reduces(const node& sweep);
/// Whether two sweeps' extents are one constant, or one cell.
bool same_extent(const action& first, const action& second);
/// The largest extent of the sweeps in `nodes`, or 0.
index_t most_elements(const block& nodes);

inline constexpr int stop_bits = 64;
/// Whether every parallel branch that can stop gets a bit of `run_state::stops` to itself.
bool has_distinct_stops(const ir& program);

} // namespace weft::detail
