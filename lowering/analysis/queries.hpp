#pragma once

#include "lowering/ir/ir.hpp"

// Questions about the shape of nodes that several passes ask. A `Root` is a node or a body.
namespace weft::detail {

/// Whether this node itself can end the run.
inline bool is_stop(const node& one) {
  return one.is<check_node, end_iteration_node, leave_node, periodic_check_node, batch_node>();
}

template <class Root>
bool can_stop(const Root& root) {
  return any_node(root, is_stop);
}

/// Whether it can end the run other than by a cancellation.
template <class Root>
bool can_fail(const Root& root) {
  return holds<check_node>(root);
}

/// Whether it is or holds a loop with no bound, resident or not.
template <class Root>
bool may_be_endless(const Root& root) {
  return any_node(root, [](const node& one) { return one.is<loop_node>() && !one.as<loop_node>()->bounded; });
}

/// Whether it has an effect outside the registers, so that only one thread may run it.
inline bool needs_leader(const node& one) {
  return one.is<store_node, relay_node, once_node, end_iteration_node, progress_node, set_condition_node>();
}

/// Whether it is a store that the thread with that element makes instead.
inline bool is_by_owner(const node& one) {
  return one.is<store_node>() && one.as<store_node>()->memory.elements;
}

/// Whether it runs even after a stop in its own kernel.
inline bool runs_always(const node& one) { return one.is<progress_node, set_condition_node>(); }

bool reduces(const node& one);
/// Whether it is the loop in which a step waits for the host.
bool awaits_host(const node& one);

/// Whether a kernel runs a loop whenever it runs. Otherwise loading arrays and storing them may be all that
/// it does.
bool is_sure_to_loop(const region_node& region);

/// Whether it is or holds a branch or a loop that no kernel runs.
bool has_conditional_node(const node& root);
bool has_conditional_node(const body& nodes);

/// Whether it is a `step_node` whose kernel tests its predicate and the stops itself.
bool tests_predicate(const node& one);

/// Whether it is a `step_node` that could run in vain. Its operands have to be fixed, since what sets them
/// may have been skipped.
bool can_speculate(const node& one);
/// Whether it does so, where it would need a conditional node.
bool may_run_in_vain(const ir& program, const node& one);

/// Whether it is a sync that is not only for each block.
bool syncs_team(const node& one);

/// The largest extent of the parallel loops in `nodes`, or 0.
index_t most_elements(const body& nodes);

/// The highest priority of the steps in it.
template <class Root>
priority priority_of(const ir& program, const Root& root) {
  priority highest = priority::normal;
  if (program.has_priorities)
    for_each_node(root, [&](const node& inner) {
      for_each_statement(inner, [&](statement_id held) {
        if (!inner.is_construct())
          highest = std::max(highest, program.statements[held].level);
      });
    });
  return highest;
}

inline constexpr int stop_bit_count = 64;
/// Whether every parallel branch that can stop gets a bit of `run_state::stops` to itself.
bool has_distinct_stops(const ir& program);

/// How many problems `batch` can have, as far as `compile` knows.
index_t most_problems(const batch_node& batch);

/// Whether `place` is private to the problems of `batch`, or of a batch inside it.
bool is_private(const batch_node& batch, const address_expr& place);

bool is_shared_var(const ir& program, const batch_node& batch, register_id id);

/// The kind of the statement that `one` belongs to.
syntax_kind kind_of(const ir& program, const node& one);

} // namespace weft::detail
