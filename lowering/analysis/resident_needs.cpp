#include "lowering/analysis/resident_needs.hpp"

#include "lowering/analysis/effects.hpp"
#include "lowering/analysis/queries.hpp"

#include <fmt/format.h>

namespace weft::detail {
namespace {

/// Whether a branch may take far longer than its extents suggest, or is to overtake the others.
bool may_wait(const ir& program, const node& fork) {
  bool differs = false;
  for_each_node(fork, [&](const node& inner) {
    for_each_statement(inner, [&](statement_id held) {
      differs = differs || program.statements[held].level != program.statements[fork.statement].level;
    });
  });
  return differs || holds<once_node>(fork) || effects_of(fork).opaque;
}

std::optional<hindrance> obstacle_in(const ir& program, const node& part) {
  const auto since = [&](std::string_view cause, const char* remedy) {
    return hindrance{.cause = fmt::format("{} {}", describe(program, part.statement), cause),
                     .remedy = remedy};
  };
  constexpr std::string_view stands_alone = "needs a graph node of its own";
  const auto* const loop = part.as<loop_node>();
  if (part.is<region_node>())
    return since("is a kernel of its own",
                 "put the loop inside the batch, so that each problem runs its own");
  if (part.is_native() || (loop != nullptr && loop->switches_teams))
    return since(stands_alone,
                 "write that step with each or reduce on device memory, or move it out of the loop");
  if (part.shares == kernel_sharing::none)
    return since(stands_alone, program.advice.empty()
                                   ? "change what keeps its function from being pasted, which explain() names"
                                   : "build its file with PTX, as the first line of explain() says");
  if (part.shares != kernel_sharing::any)
    return since(stands_alone, "remove its .opaque() or .unguarded(), or move it out of the loop");
  // A batch inside another becomes a loop.
  if (part.is<loop_node, batch_node>() && program.statements[part.statement].is_interleaved)
    return since("shares a conditional node with a parallel branch",
                 "give it a literal bound with .up_to or .fail_after");
  if (!part.is<fork_node>())
    return std::nullopt;
  // Branches take turns in a resident kernel, so one that loops or fails would hold up the others.
  if (can_stop(part))
    return since("has a branch that loops or may fail", "join its branches with >>");
  if (may_wait(program, part))
    return since("has a branch with a priority, a once or an opaque step", "join its branches with >>");
  return std::nullopt;
}

} // namespace

resident_needs resident_survey::gather(const node& root) {
  const std::span<const body> bodies = bodies_of(root);
  const node* const key = bodies.empty() || bodies.front().empty() ? nullptr : bodies.front().data();
  if (const auto found = known_.find(key); found != known_.end())
    return found->second;
  resident_needs needs{.obstructed = obstacle_in(program_, root),
                       .size = own_size(root),
                       .has_loop = root.is<loop_node>(),
                       .has_branch = root.is<branch_node>(),
                       .parallel_loops = root.is<parallel_loop>() ? 1 : 0};
  for (const body& nodes : bodies)
    for (const node& inner : nodes)
      needs = needs + gather(inner);
  if (key != nullptr)
    known_.emplace(key, needs);
  return needs;
}

resident_needs resident_survey::needs_of(const node& root) {
  resident_needs needs = gather(root);
  if (root.is<fork_node>())
    needs.obstructed = {.cause = "its branches are to run side by side"};
  if (!needs.obstructed && !needs.size.fits(largest_kernel))
    needs.obstructed = {.cause = "it has more steps than one kernel can hold",
                        .remedy = "write repeated steps with repeat(...)"};
  return needs;
}

bool must_reside(const ir& program, const node& one) {
  return one.is<loop_node>() && program.statements[one.statement].source->loop.must_reside;
}

resident_needs operator+(const resident_needs& first, const resident_needs& second) {
  return {.obstructed = first.obstructed ? first.obstructed : second.obstructed,
          .size = first.size + second.size,
          .has_loop = first.has_loop || second.has_loop,
          .has_branch = first.has_branch || second.has_branch,
          .parallel_loops = first.parallel_loops + second.parallel_loops};
}

} // namespace weft::detail
