#include "lowering/analysis/effects.hpp"
#include "lowering/passes/passes.hpp"

#include <range/v3/algorithm/any_of.hpp>
#include <range/v3/algorithm/contains.hpp>
#include <range/v3/algorithm/find_if_not.hpp>

namespace weft::detail {
namespace {

/// With more elements than this for each warp, a sync takes less time than their loads do in turn.
constexpr index_t most_warp_turns = 2;

/// It equals only that of another access by warps, and so races with any other.
void mark_by_warps(memory_access& used, const expr& first) {
  used.elements = pair_of(first, index_constant(warp_width));
  used.slice_bytes = 0;
}

bool can_go_by_warps(const parallel_loop& loop) {
  return !loop.vectorised && !ranges::any_of(loop.steps, [](const element_step& step) {
    return step.call.minds_lanes || ranges::any_of(step.call.memory, [](const memory_access& used) {
             return used.stencil || (used.elements && used.elements->type() != word_type);
           });
  });
}

/// Returns whether `next` uses a result of `stage`.
bool link_results(parallel_loop& stage, const node& next) {
  const effects later = effects_of(next);
  bool is_used = false;
  for (element_step& step : stage.steps) {
    if (!step.warp_results)
      continue;
    const auto* const array = step.call.arguments[*step.warp_results].as<operation_expr>();
    if (array == nullptr || array->code != operation::pack ||
        !ranges::contains(later.memory, array->operands.front(), &memory_access::elements))
      continue;
    for (memory_access& used : step.call.memory)
      if (used.is_warp_result)
        mark_by_warps(used, array->operands.front());
    is_used = true;
  }
  return is_used;
}

void follow_in(body& nodes, const team_shape& team) {
  for (auto current = nodes.begin(); current != nodes.end(); ++current) {
    auto* const stage = current->as<parallel_loop>();
    if (stage == nullptr || team.share_of(stage->bounds.most) > most_warp_turns)
      continue;
    const auto next = ranges::find_if_not(current + 1, nodes.end(), &node::is_scalar);
    auto* const follower = next != nodes.end() ? next->as<parallel_loop>() : nullptr;
    if (follower == nullptr || follower->bounds.most > stage->bounds.most / warp_width ||
        !can_go_by_warps(*follower) || !link_results(*stage, *next))
      continue;
    follower->by_warps = true;
    change_operands(*next, {.accesses = [](memory_access& used) {
      if (used.elements)
        mark_by_warps(used, *used.elements);
    }});
  }
}

} // namespace

void follow_warps(ir& program) {
  for_each_graph_body(program.nodes, [](body& nodes) {
    for (node& current : nodes)
      if (const auto* const region = current.as<region_node>();
          region != nullptr && region->form == region_form::resident)
        for_each_node(current, [&](node& holder) {
          for (body& inner : bodies_of(holder))
            follow_in(inner, region->team);
        });
  });
}

} // namespace weft::detail
