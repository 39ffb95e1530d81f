#pragma once

#include "lowering/ir.hpp"

#include <algorithm>

// Questions about the shape of nodes that several passes ask.
namespace weft::detail {

/// Whether `candidate` is a scalar node that does `code`.
bool is_scalar(const node& candidate, opcode code);
bool is_poll(const node& candidate);
unsigned poll_flags_of(const node& poll);
/// Whether `second` only gives a loop's counter the count of `first`, which that can do itself.
bool copies_count(const node& first, const node& second);
/// The end of a loop's `pass`, but before its poll.
block::iterator end_before_poll(block& pass);
/// Whether `root` is or holds a branch or a loop that no kernel runs.
bool has_conditional_node(const node& root);
bool reduces(const node& sweep);
/// Whether two sweeps' extents are one constant, or one cell.
bool same_extent(const action& first, const action& second);
/// The largest extent of the sweeps in `nodes`, or 0.
index_t most_elements(const block& nodes);

/// `root` is a node or a block.
template <class Node>
bool can_stop(const Node& root) {
  return any_action(root, [](const action& doer) { return doer.can_stop; });
}

/// The highest priority of the steps in `root`, which is a node or a block.
template <class Node>
priority urgency_of(const ir& program, const Node& root) {
  priority highest = priority::normal;
  if (!program.has_priorities)
    return highest;
  for_each_action(root, [&](const action& doer) {
    highest = std::max(highest, program.statements[doer.statement].urgency);
  });
  return highest;
}

inline constexpr int stop_bits = 64;
/// Whether every parallel branch that can stop gets a bit of `run_state::stops` to itself.
bool has_distinct_stops(const ir& program);

} // namespace weft::detail
