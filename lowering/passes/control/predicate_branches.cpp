#include "lowering/analysis/cost_model.hpp"
#include "lowering/passes/control/predicates.hpp"
#include "lowering/passes/passes.hpp"

namespace weft::detail {
namespace {

std::optional<std::string> obstacle(const ir& program, const branch_node& branch, bool forced) {
  int kernels = 0;
  for (const body& arm : branch.arms) {
    if (auto reason = predicate_obstacle(program, arm, false))
      return reason;
    kernels += arm.empty() ? 0 : count_kernels(arm);
  }
  // Each outcome is taken to be as likely as any other, and choosing no arm is one.
  const auto outcomes = static_cast<double>(std::max<std::size_t>(branch.arms.size(), 2));
  if (!forced && kernels * (1 - 1 / outcomes) * idle_kernel_time > conditional_branch_time)
    return "starting the kernels of the arms not chosen would cost more than a conditional node";
  return std::nullopt;
}

void flatten(ir& program, node whole, body& out) {
  branch_node& branch = *whole.as<branch_node>();
  // An arm may change what the selector reads, so all predicates are set first.
  for (std::size_t arm = 0; arm < branch.arms.size(); ++arm) {
    if (branch.arms[arm].empty())
      continue;
    const register_id predicate = add_temporary(program, bool_type);
    out.push_back(beside(whole, predicate_node{.target = predicate, .value = chooses(branch, arm)}));
    put_under_predicate(branch.arms[arm], predicate);
  }
  for (body& arm : branch.arms)
    append(out, std::move(arm));
}

} // namespace

void predicate_branches(ir& program, bool forced) {
  for_each_graph_body(program.nodes, [&](body& nodes) {
    rewrite_each<branch_node>(nodes, [&](node branch, body& out) {
      const std::optional<std::string> reason = obstacle(program, *branch.as<branch_node>(), forced);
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
