#include "lowering/passes/control/predicates.hpp"

#include "lowering/analysis/queries.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace weft::detail {
namespace {

int count_launches(const body& nodes) {
  int count = 0;
  for (const node& current : nodes) {
    if (const auto* const fork = current.as<fork_node>())
      for (const body& branch : fork->branches)
        count += count_launches(branch);
    else
      count += current.is_scalar() && current.shares != kernel_sharing::none ? 0 : 1;
  }
  return count;
}

} // namespace

std::optional<std::string> predicate_obstacle(const ir& program, const body& nodes, bool speculates) {
  for (const node& current : nodes) {
    if (current.is<branch_node, loop_node>())
      return fmt::format("{} is a conditional node", describe(program, current.statement));
    if (current.is_native() && !tests_predicate(current) &&
        !(speculates && may_run_in_vain(program, current)))
      return fmt::format("{} is not one of weft's kernels, so it cannot test a guard{}",
                         describe(program, current.statement),
                         speculates && can_speculate(current) ? "; see .speculative()" : "");
    if (!current.is<fork_node>())
      continue;
    // Each copy of such a branch would need another bit of `run_state::stops`.
    if (can_stop(current))
      return fmt::format("{} has a branch that loops or may fail", describe(program, current.statement));
    for (const body& branch : bodies_of(current))
      if (auto inner = predicate_obstacle(program, branch, speculates))
        return inner;
  }
  return std::nullopt;
}

void put_under_predicate(body& nodes, register_id predicate) {
  for (node& current : nodes) {
    if (current.is<fork_node, region_node>()) {
      for (body& inner : bodies_of(current))
        put_under_predicate(inner, predicate);
    } else if (auto* const set = current.as<predicate_node>()) {
      set->value = register_of(predicate, bool_type) && set->value;
    } else if (!current.predicate) {
      // A predicate that it has already is set from this one.
      current.predicate = predicate;
    }
  }
}

int count_kernels(const body& nodes) { return std::max(count_launches(nodes), 1); }

expr chooses(const branch_node& branch, std::size_t arm) {
  if (branch.is_switch())
    return binary(operation::equal, branch.selector, number(unsigned_type, arm));
  return arm == 0 ? branch.selector : !branch.selector;
}

} // namespace weft::detail
