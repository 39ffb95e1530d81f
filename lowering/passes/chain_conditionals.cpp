#include "lowering/node_queries.hpp"
#include "lowering/passes/passes.hpp"
#include "lowering/turns.hpp"

#include <functional>

namespace weft::detail {
namespace {

/// Branches that are sure to end go first, and then those whose failure could stop an endless loop.
int turn_of(const block& branch) {
  if (!may_be_endless(branch))
    return 0;
  return can_fail(branch) ? 1 : 2;
}

void sort_by_turn(const ir& program, node& parallel) {
  std::ranges::stable_sort(parallel.bodies, std::greater<>{},
                           [&](const block& branch) { return urgency_of(program, branch); });
  std::ranges::stable_sort(parallel.bodies, {}, turn_of);
}

void merge_branches(ir& program, node& parallel) {
  sort_by_turn(program, parallel);
  std::vector<block> apart;
  block merged;
  for (block& branch : parallel.bodies) {
    if (!needs_conditional(branch)) {
      apart.push_back(std::move(branch));
      continue;
    }
    if (!merged.empty())
      add_note(program, parallel.statement,
               "its branches that need conditional nodes take turns, since the driver can fail on several at "
               "once");
    merged.insert(merged.end(), std::make_move_iterator(branch.begin()),
                  std::make_move_iterator(branch.end()));
  }
  if (!merged.empty())
    apart.push_back(std::move(merged));
  parallel.bodies = std::move(apart);
}

} // namespace

void chain_conditionals(ir& program, host_control host_drives) {
  for_each_graph_block(program.body, [&](block& nodes) {
    for (node& parallel : nodes) {
      if (parallel.kind != node_kind::parallel)
        continue;
      if (has_conditional_node(parallel))
        merge_branches(program, parallel);
      // A merged branch has a turn of its own among the others.
      if (host_drives != host_control::none)
        sort_by_turn(program, parallel);
    }
  });
}

} // namespace weft::detail
