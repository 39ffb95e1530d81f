#include "lowering/analysis/queries.hpp"

#include <weft/dsl/syntax/native_step.hpp>

#include <range/v3/algorithm/all_of.hpp>
#include <range/v3/algorithm/any_of.hpp>

#include <algorithm>

namespace weft::detail {

bool reduces(const node& one) {
  const auto* const loop = one.as<parallel_loop>();
  return loop != nullptr &&
         ranges::any_of(loop->steps, [](const element_step& step) { return step.reduces.has_value(); });
}

bool is_sure_to_loop(const region_node& region) {
  return ranges::any_of(region.content,
                        [](const node& one) { return !one.predicate && holds<loop_node>(one); });
}

bool awaits_host(const node& one) {
  const auto* const loop = one.as<loop_node>();
  return loop != nullptr && loop->awaits_host;
}

bool has_conditional_node(const node& root) {
  if (const auto* const fork = root.as<fork_node>())
    return ranges::any_of(fork->branches, [](const body& branch) { return has_conditional_node(branch); });
  return root.is<branch_node, loop_node>();
}

bool has_conditional_node(const body& nodes) {
  return ranges::any_of(nodes, [](const node& one) { return has_conditional_node(one); });
}

bool tests_predicate(const node& one) {
  const auto* const work = one.as<step_node>();
  return work != nullptr && work->step->traits.tests_predicate;
}

bool can_speculate(const node& one) {
  const auto* const work = one.as<step_node>();
  // In an iteration that the loop does not make, neither a register nor a slot's copy is set.
  return work != nullptr && !tests_predicate(one) &&
         ranges::all_of(work->operands,
                        [](const native_operand& given) { return given.value.as<object_expr>() != nullptr; });
}

bool may_run_in_vain(const ir& program, const node& one) {
  return program.statements[one.statement].source->speculative && can_speculate(one);
}

bool syncs_team(const node& one) { return one.is<sync_node>() && !one.as<sync_node>()->in_block; }

index_t most_elements(const body& nodes) {
  index_t most = 0;
  for_each_node(nodes, [&](const node& inner) {
    if (const auto* const loop = inner.as<parallel_loop>())
      most = std::max(most, loop->bounds.most);
  });
  return most;
}

bool has_distinct_stops(const ir& program) {
  int bits = 1;
  for_each_node(program.nodes, [&](const node& inner) {
    if (const auto* const fork = inner.as<fork_node>())
      for (const body& branch : fork->branches)
        bits += can_stop(branch) ? 1 : 0;
  });
  return bits <= stop_bit_count;
}

index_t most_problems(const batch_node& batch) {
  return std::max<index_t>(known_index(batch.count).value_or(max_problems), 0);
}

bool is_private(const batch_node& batch, const address_expr& place) {
  const auto owns = [&](const batch_node& one) {
    return ranges::any_of(one.memory, [&](const private_range& own) { return own.holds(place); });
  };
  return owns(batch) || any_node(batch.work, [&](const node& inner) {
           return inner.is<batch_node>() && owns(*inner.as<batch_node>());
         });
}

bool is_shared_var(const ir& program, const batch_node& batch, register_id id) {
  const register_info& held = program.registers[id];
  return held.address && held.is_variable() && !is_private(batch, *held.address);
}

syntax_kind kind_of(const ir& program, const node& one) {
  return program.statements[one.statement].source->kind;
}

} // namespace weft::detail
