#include "lowering/races.hpp"

#include "lowering/effects.hpp"
#include "lowering/node_queries.hpp"

#include <range/v3/algorithm/any_of.hpp>

#include <algorithm>
#include <limits>

namespace weft::detail {
namespace {

bool touches_race(const touch& first, const touch& second) {
  const bool same_block = (first.leader_only && second.leader_only) ||
                          (same_elements(first.memory, second.memory) && first.extent >= 0 &&
                           first.extent == second.extent && first.wide == second.wide);
  return !same_block && conflict(first.memory, second.memory);
}

bool is_steady(const node& step) {
  if (is_poll(step))
    return (poll_flags_of(step) & watches_siblings) == 0;
  return step.guard == no_cell &&
         (step.kind == node_kind::scalar ||
          (step.kind == node_kind::sweep && step.actions.front().extent.constant)) &&
         !meets(step);
}

} // namespace

touches touches_of(const node& root) {
  touches all;
  for_each_node(root, [&](const node& inner) {
    for (const action& doer : inner.actions) {
      touch made{.memory = {.end = std::numeric_limits<std::uint64_t>::max(), .writes = true},
                 .leader_only = doer.leader_only,
                 .extent = doer.extent.constant ? doer.most_elements : -1,
                 .wide = inner.wide};
      if (doer.barrier)
        all.push_back(made);
      for (const memory_access& used : doer.memory) {
        made.memory = used;
        all.push_back(made);
      }
    }
  });
  return all;
}

touches from_earlier_pass(touches made, const block& pass) {
  for (const cell_id moved : effects_of(pass).cells_written)
    for (touch& one : made)
      if (one.memory.element_view == view_in(moved))
        one.memory.element_view = 0;
  return made;
}

bool race(const touches& earlier, const touches& later) {
  return ranges::any_of(earlier, [&](const touch& first) {
    return ranges::any_of(later, [&](const touch& second) { return touches_race(first, second); });
  });
}

bool meets(const node& root) {
  return any_action(root, [](const action& doer) {
    return doer.code == opcode::barrier || doer.total != no_cell ||
           (doer.can_stop && (doer.leader_only || doer.extent.read || doer.extent.constant));
  });
}

bool runs_freely(const node& loop) {
  if (loop.kind != node_kind::loop || !std::ranges::all_of(loop.bodies.front(), is_steady))
    return false;
  const touches all = touches_of(loop);
  return !race(from_earlier_pass(all, loop.bodies.front()), all);
}

} // namespace weft::detail
