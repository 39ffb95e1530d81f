#include "lowering/cost_model.hpp"
#include "lowering/guards.hpp"
#include "lowering/passes/passes.hpp"

namespace weft::detail {
namespace {

std::optional<std::string> obstacle(const ir& program, const node& branch, bool forced) {
  int kernels = 0;
  for (const block& arm : branch.bodies) {
    if (auto reason = guard_obstacle(program, arm, node_kind::branch))
      return reason;
    kernels += arm.empty() ? 0 : count_kernels(arm);
  }
  // Each outcome is taken to be as likely as any other, and choosing no arm is one.
  const auto outcomes = static_cast<double>(std::max<std::size_t>(branch.bodies.size(), 2));
  if (!forced && kernels * (1 - 1 / outcomes) * idle_kernel_time > conditional_branch_time)
    return "starting the kernels of the arms not chosen would cost more than a conditional node";
  return std::nullopt;
}

void flatten(ir& program, node branch, block& out) {
  // An arm may change what the selector was read from, so all guards are set first.
  for (std::size_t arm = 0; arm < branch.bodies.size(); ++arm) {
    if (branch.bodies[arm].empty())
      continue;
    const cell_id guard = add_temporary(program, sizeof(unsigned));
    const auto chosen = static_cast<unsigned>(branch.is_switch ? arm : 1 - arm);
    out.push_back(guard_setter(branch.statement, guard, branch.selector, chosen));
    put_under_guard(branch.bodies[arm], guard);
  }
  for (block& arm : branch.bodies)
    out.insert(out.end(), std::make_move_iterator(arm.begin()), std::make_move_iterator(arm.end()));
}

} // namespace

void guard_branches(ir& program, bool forced) {
  for_each_graph_block(program.body, [&](block& nodes) {
    rewrite_nodes(nodes, node_kind::branch, [&](node branch, block& out) {
      const std::optional<std::string> reason = obstacle(program, branch, forced);
      add_note(program, branch.statement,
               reason ? "not guarded: " + *reason
                      : "guarded: its kernels test the condition themselves, which saves a conditional node");
      if (reason)
        out.push_back(std::move(branch));
      else
        flatten(program, std::move(branch), out);
    });
  });
}

} // namespace weft::detail
