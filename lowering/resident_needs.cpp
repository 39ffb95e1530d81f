#include "lowering/resident_needs.hpp"

#include "lowering/kernel_needs.hpp"
#include "lowering/node_queries.hpp"

namespace weft::detail {
namespace {

/// Whether a branch may take far longer than its extents suggest, or is to overtake the others.
bool may_wait(const ir& program, const node& parallel) {
  return any_action(parallel, [&](const action& doer) {
    return doer.barrier || (doer.leader_only && doer.code == opcode::call) ||
           program.statements[doer.statement].urgency != program.statements[parallel.statement].urgency;
  });
}

const char* obstacle(const ir& program, const node& part) {
  if (part.kind == node_kind::native || part.switches_teams ||
      (!part.actions.empty() && part.actions.front().isolated))
    return " needs a graph node of its own";
  if (part.kind != node_kind::parallel)
    return nullptr;
  // Branches take turns in a resident kernel, so one that loops or fails would hold up the others.
  if (can_stop(part))
    return " has a branch that loops or may fail";
  return may_wait(program, part) ? " has a branch with a priority, a once or a barrier" : nullptr;
}

} // namespace

resident_needs resident_needs_of(const ir& program, const node& root) {
  resident_needs needs;
  for_each_node(root, [&](const node& inner) {
    needs.has_loop = needs.has_loop || inner.kind == node_kind::loop;
    needs.has_branch = needs.has_branch || inner.kind == node_kind::branch;
    needs.sweeps += inner.kind == node_kind::sweep ? 1 : 0;
    if (const char* const cause = needs.obstacle.empty() ? obstacle(program, inner) : nullptr)
      needs.obstacle = describe(program, inner.statement) + cause;
  });
  if (root.kind == node_kind::parallel)
    needs.obstacle = "its branches are to run side by side";
  if (!needs.obstacle.empty())
    return needs;
  needs.kernels = kernels_for_node(program, root);
  needs.bytes = frame_bytes(program, root);
  if (!needs.kernels.possible())
    needs.obstacle =
        "its steps were erased to flows separately, so no one kernel holds them; join them with >> "
        "first, or co_await them in one file built without -rdc";
  else if (needs.bytes > frame_budget)
    needs.obstacle = "it has more steps than one kernel can hold";
  return needs;
}

resident_needs operator+(const resident_needs& first, const resident_needs& second) {
  return {.obstacle = {},
          .kernels = first.kernels & second.kernels,
          .bytes = first.bytes + second.bytes,
          .has_loop = first.has_loop || second.has_loop,
          .has_branch = first.has_branch || second.has_branch,
          .sweeps = first.sweeps + second.sweeps};
}

} // namespace weft::detail
