#include "lowering/analysis/queries.hpp"
#include "lowering/passes/passes.hpp"

#include <range/v3/algorithm/stable_sort.hpp>

#include <functional>

namespace weft::detail {
namespace {

bool may_be_long_batch(const node& one) {
  const auto* const batch = one.as<batch_node>();
  return batch != nullptr && most_problems(*batch) >= endless_iterations;
}

/// Branches that are sure to end go first, those that may have billions of problems last among them. Then
/// come those whose failure could stop an endless loop.
int turn_of(const body& branch) {
  if (!may_be_endless(branch))
    return any_node(branch, may_be_long_batch) ? 1 : 0;
  return can_fail(branch) ? 2 : 3;
}

void sort_by_turn(const ir& program, std::vector<body>& branches) {
  ranges::stable_sort(branches, std::greater<>{},
                      [&](const body& branch) { return priority_of(program, branch); });
  ranges::stable_sort(branches, {}, turn_of);
}

void merge_branches(ir& program, std::vector<body>& branches, statement_id owner) {
  sort_by_turn(program, branches);
  std::vector<body> apart;
  body merged;
  for (body& branch : branches) {
    if (!has_conditional_node(branch)) {
      apart.push_back(std::move(branch));
      continue;
    }
    if (!merged.empty())
      add_note(program, owner,
               "its branches that need conditional nodes take turns, since the driver can fail on several at "
               "once");
    append(merged, std::move(branch));
  }
  if (!merged.empty())
    apart.push_back(std::move(merged));
  branches = std::move(apart);
}

} // namespace

void chain_conditionals(ir& program, host_control host_drives) {
  for_each_graph_body(program.nodes, [&](body& nodes) {
    for (node& current : nodes) {
      auto* const fork = current.as<fork_node>();
      if (fork == nullptr)
        continue;
      if (has_conditional_node(current))
        merge_branches(program, fork->branches, current.statement);
      // A merged branch has a turn of its own among the others.
      if (host_drives != host_control::none)
        sort_by_turn(program, fork->branches);
    }
  });
}

} // namespace weft::detail
