#pragma once

#include "lowering/ir.hpp"

// Driver 580 can hang, or lose the context, where conditional nodes run side by side. So the parallel
// branches that hold any take turns.
namespace weft::detail {

bool needs_conditional(const block& branch);

/// Whether `root` is or holds a loop with no bound, resident or not.
bool may_be_endless(const node& root);
bool may_be_endless(const block& nodes);

/// Whether `root`, a node or a block, can end the run other than by a cancellation.
template <class Node>
bool can_fail(const Node& root) {
  return any_action(root, [](const action& doer) { return doer.can_stop && doer.code != opcode::poll; });
}

} // namespace weft::detail
