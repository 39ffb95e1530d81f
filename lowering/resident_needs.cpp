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
  if (part.kind == node_kind::loop && program.statements[part.statement].is_interleaved)
    return " shares a conditional node with a parallel branch";
  if (part.kind != node_kind::parallel)
    return nullptr;
  // Branches take turns in a resident kernel, so one that loops or fails would hold up the others.
  if (can_stop(part))
    return " has a branch that loops or may fail";
  return may_wait(program, part) ? " has a branch with a priority, a once or a barrier" : nullptr;
}

} // namespace

resident_needs resident_survey::gather(const node& root) {
  const bool is_leaf = root.bodies.empty();
  if (const auto found = is_leaf ? known_.end() : known_.find(root.bodies.data()); found != known_.end())
    return found->second;
  const char* const cause = obstacle(program_, root);
  resident_needs needs{.obstacle =
                           cause != nullptr ? describe(program_, root.statement) + cause : std::string(),
                       .kernels = is_leaf ? kernels_for_node(program_, root) : kernel_choice{},
                       .bytes = own_frame_bytes(program_, root),
                       .has_loop = root.kind == node_kind::loop,
                       .has_branch = root.kind == node_kind::branch,
                       .sweeps = root.kind == node_kind::sweep ? 1 : 0};
  for (const block& body : root.bodies)
    for (const node& inner : body)
      needs = needs + gather(inner);
  if (!is_leaf)
    known_.emplace(root.bodies.data(), needs);
  return needs;
}

resident_needs resident_survey::needs_of(const node& root) {
  resident_needs needs = gather(root);
  if (root.kind == node_kind::parallel)
    needs.obstacle = "its branches are to run side by side";
  if (!needs.obstacle.empty())
    return needs;
  if (!needs.kernels.possible())
    needs.obstacle =
        "its steps were erased to flows separately, so no one kernel holds them; join them with >> "
        "first, or co_await them in one file built without -rdc";
  else if (needs.bytes > frame_budget)
    needs.obstacle = "it has more steps than one kernel can hold";
  return needs;
}

resident_needs operator+(const resident_needs& first, const resident_needs& second) {
  return {.obstacle = first.obstacle.empty() ? second.obstacle : first.obstacle,
          .kernels = first.kernels & second.kernels,
          .bytes = first.bytes + second.bytes,
          .has_loop = first.has_loop || second.has_loop,
          .has_branch = first.has_branch || second.has_branch,
          .sweeps = first.sweeps + second.sweeps};
}

} // namespace weft::detail
