#include "lowering/node_queries.hpp"

#include <range/v3/algorithm/any_of.hpp>

namespace weft::detail {

bool is_scalar(const node& candidate, opcode code) {
  return candidate.kind == node_kind::scalar && candidate.actions.front().code == code;
}

bool is_poll(const node& candidate) { return is_scalar(candidate, opcode::poll); }

unsigned poll_flags_of(const node& poll) { return poll.actions.front().arguments.front().number; }

bool copies_count(const node& first, const node& second) {
  if (first.kind != node_kind::scalar || second.kind != node_kind::scalar || first.guard != second.guard)
    return false;
  const action& counting = first.actions.front();
  const action& copying = second.actions.front();
  return counting.code == opcode::next_pass && copying.code == opcode::copy &&
         counting.guard == copying.guard && copying.arguments[1].cell == counting.arguments[1].cell &&
         counting.guard != counting.arguments[0].cell;
}

block::iterator end_before_poll(block& pass) { return pass.end() - (is_poll(pass.back()) ? 1 : 0); }

bool has_conditional_node(const node& root) {
  if (root.kind != node_kind::parallel)
    return root.kind == node_kind::branch || root.kind == node_kind::loop;
  return ranges::any_of(root.bodies,
                        [](const block& branch) { return ranges::any_of(branch, has_conditional_node); });
}

bool reduces(const node& sweep) {
  return ranges::any_of(sweep.actions, [](const action& call) { return call.total != no_cell; });
}

bool same_extent(const action& first, const action& second) {
  return first.extent.cell == second.extent.cell &&
         (first.extent.cell != no_cell || first.most_elements == second.most_elements);
}

index_t most_elements(const block& nodes) {
  index_t most = 0;
  for_each_action(nodes, [&](const action& doer) { most = std::max(most, doer.most_elements); });
  return most;
}

bool has_distinct_stops(const ir& program) {
  int bits = 1;
  for_each_node(program.body, [&](const node& parallel) {
    if (parallel.kind == node_kind::parallel)
      for (const block& branch : parallel.bodies)
        bits += can_stop(branch) ? 1 : 0;
  });
  return bits <= stop_bits;
}

} // namespace weft::detail
