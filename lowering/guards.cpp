#include "lowering/guards.hpp"

#include "lowering/node_queries.hpp"

#include <weft/lowering/detail/native_step.hpp>

#include <algorithm>

namespace weft::detail {
namespace {

constexpr std::size_t enclosing_operand = 3;

int count_launches(const block& nodes) {
  int count = 0;
  for (const node& current : nodes) {
    if (current.kind != node_kind::parallel)
      count += current.kind == node_kind::scalar ? 0 : 1;
    else
      for (const block& branch : current.bodies)
        count += count_launches(branch);
  }
  return count;
}

bool can_speculate(const action& work) {
  return std::holds_alternative<step_node>(work.native) && !tests_gate(work) &&
         std::ranges::all_of(work.arguments, [](const argument& given) { return given.constant != nullptr; });
}

} // namespace

bool tests_gate(const action& work) {
  const auto* const step = std::get_if<step_node>(&work.native);
  return step != nullptr && step->step->traits.tests_gate;
}

bool may_run_in_vain(const ir& program, const action& work) {
  return program.statements[work.statement].source->speculative && can_speculate(work);
}

std::optional<std::string> guard_obstacle(const ir& program, const block& nodes, node_kind construct) {
  const bool speculates = construct == node_kind::loop;
  for (const node& current : nodes) {
    if (current.kind == node_kind::branch || current.kind == node_kind::loop)
      return describe(program, current.statement) + " is a conditional node";
    if (current.kind == node_kind::native && !tests_gate(current.actions.front()) &&
        !(speculates && may_run_in_vain(program, current.actions.front())))
      return describe(program, current.statement) +
             " is not one of weft's kernels, so it cannot test a guard" +
             (speculates && can_speculate(current.actions.front()) ? "; see .speculative()" : "");
    if (current.kind != node_kind::parallel)
      continue;
    // Each copy of such a branch would need another bit of `run_state::stops`.
    if (can_stop(current))
      return describe(program, current.statement) + " has a branch that loops or may fail";
    for (const block& branch : current.bodies)
      if (auto inner = guard_obstacle(program, branch, construct))
        return inner;
  }
  return std::nullopt;
}

node guard_setter(statement_id owner, cell_id guard, cell_id selector, unsigned chosen, cell_id enclosing) {
  action set = builtin(opcode::select, owner,
                       {writing(guard), reading(selector), literal(chosen),
                        enclosing == no_cell ? literal(1U) : reading(enclosing)});
  set.sets_guard = true;
  return action_node(node_kind::scalar, std::move(set));
}

void put_under_guard(block& nodes, cell_id guard) {
  for (node& current : nodes) {
    if (current.kind == node_kind::parallel || current.kind == node_kind::region) {
      for (block& body : current.bodies)
        put_under_guard(body, guard);
    } else if (!current.actions.empty() && current.actions.front().sets_guard) {
      if (argument& enclosing = current.actions.front().arguments[enclosing_operand]; enclosing.constant)
        enclosing = reading(guard);
    } else if (current.guard == no_cell) {
      // A guard that it has already is set from this one.
      current.guard = guard;
    }
  }
}

int count_kernels(const block& nodes) { return std::max(count_launches(nodes), 1); }

} // namespace weft::detail
