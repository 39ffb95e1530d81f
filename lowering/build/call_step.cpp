#include "lowering/build/step_call.hpp"
#include "lowering/build/steps.hpp"

namespace weft::detail {
namespace {

void add_loop(const step_call& built, statement_id owner, std::optional<reduction_target> reduces) {
  built.add(
      parallel_loop{.extent = built.extent,
                    .bounds = built.bounds,
                    .steps = {{.statement = owner, .call = built.call, .reduces = std::move(reduces)}}});
}

/// A reduction that fails leaves its target as it was.
void add_reduction(value_builder& values, const syntax& step, step_call& built, const insertion& at) {
  built.add_misfit();
  const auto reduce_into = [&](register_id total) {
    add_loop(
        built, at.statement,
        reduction_target{.target = total,
                         .combine = values.function(*step.function->combine,
                                                    step.arguments.end()[-2].content.source, at.statement),
                         .identity = constant_expr(step.arguments.back().content.source)});
    built.check_failures();
    return read(values.program(), total);
  };
  if (step.target->kind == value_kind::element) {
    array_place place = values.element(*step.target, at);
    place.memory.writes = true;
    const expr address = values.stable(place.data, at);
    const expr total = reduce_into(add_temporary(values.program(), step.target->type));
    at.add(store_node{.address = address, .value = total, .memory = place.memory});
    return;
  }
  const register_id target = values.variable(step.target, at.statement);
  if (built.may_fail())
    at.add(assign_node{.target = target,
                       .value = reduce_into(add_temporary(values.program(), step.target->type))});
  else
    reduce_into(target);
}

} // namespace

void build_call_step(value_builder& values, const syntax& step, const insertion& at) {
  if (step.staging) {
    build_staged_step(values, step, at);
    return;
  }
  step_call built(values, step, at);
  if (step.kind != syntax_kind::once)
    built.settle_extent();
  else if (built.has_over())
    built.fail("once has no extent; remove over(...), or use each");
  built.arrays().check_overlaps();
  built.number_draws();
  if (step.target) {
    add_reduction(values, step, built, at);
    return;
  }
  if (step.kind == syntax_kind::once)
    built.add(once_node{.call = built.call});
  else
    add_loop(built, at.statement, std::nullopt);
  built.check_failures();
}

} // namespace weft::detail
