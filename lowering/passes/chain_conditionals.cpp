#include "lowering/node_queries.hpp"
#include "lowering/passes/passes.hpp"

#include <range/v3/algorithm/any_of.hpp>

#include <functional>

namespace weft::detail {
namespace {

/// Branches that are sure to end go first, and then those whose failure could stop an endless loop.
int turn_of(const block& branch) {
  bool endless = false;
  for_each_node(branch, [&](const node& loop) {
    endless = endless || (loop.kind == node_kind::loop && !loop.bounded);
  });
  if (!endless)
    return 0;
  return any_action(branch, [](const action& doer) { return doer.can_stop && doer.code != opcode::poll; })
             ? 1
             : 2;
}

void sort_by_turn(const ir& program, node& parallel) {
  std::ranges::stable_sort(parallel.bodies, std::greater<>{},
                           [&](const block& branch) { return urgency_of(program, branch); });
  std::ranges::stable_sort(parallel.bodies, {}, turn_of);
}

bool needs_conditional(const block& branch) { return ranges::any_of(branch, has_conditional_node); }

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
               "its branches that need conditional nodes take turns, since the driver can hang on several at "
               "once in a loop or branch");
    merged.insert(merged.end(), std::make_move_iterator(branch.begin()),
                  std::make_move_iterator(branch.end()));
  }
  if (!merged.empty())
    apart.push_back(std::move(merged));
  parallel.bodies = std::move(apart);
}

/// At the top level the driver rarely fails, and taking turns would hold up a branch behind a long loop.
void note_width(ir& program, const node& parallel) {
  if (const auto width = std::ranges::count_if(parallel.bodies, needs_conditional); width > 1)
    add_note(program, parallel.statement,
             std::to_string(width) +
                 " of its branches need conditional nodes, and the driver can fail on several at once while "
                 "other processes use the GPU; if they do, join those branches with >>");
}

void chain_in(ir& program, block& nodes, bool in_body, host_control host_drives) {
  for (node& current : nodes) {
    if (current.kind == node_kind::region)
      continue;
    const bool is_parallel = current.kind == node_kind::parallel;
    for (block& body : current.bodies)
      chain_in(program, body, in_body || !is_parallel, host_drives);
    if (is_parallel && in_body && has_conditional_node(current))
      merge_branches(program, current);
    if (is_parallel && !in_body && host_drives != host_control::everything)
      note_width(program, current);
    // A merged branch has a turn of its own among the others.
    if (is_parallel && host_drives != host_control::none)
      sort_by_turn(program, current);
  }
}

} // namespace

void chain_conditionals(ir& program, host_control host_drives) {
  chain_in(program, program.body, false, host_drives);
}

} // namespace weft::detail
