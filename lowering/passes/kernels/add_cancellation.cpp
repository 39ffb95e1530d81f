#include "lowering/analysis/queries.hpp"
#include "lowering/analysis/races.hpp"
#include "lowering/passes/passes.hpp"

#include <range/v3/algorithm/find_if.hpp>

// Only the leader looks at the host's request. The other threads hear of it at a sync, and all leave at the
// end of that iteration.
namespace weft::detail {
namespace {

bool can_carry_vote(const node& one) { return !one.predicate && (syncs_team(one) || reduces(one)); }

/// Returns whether the iteration has a sync or a reduction for the vote.
bool ride_on_sync(body& iteration, body::iterator end) {
  if (ranges::find_if(iteration, can_carry_vote) == iteration.end())
    return false;
  const node check = serving(*end, cancellation_check_node{end->as<end_iteration_node>()->request});
  const node leave = serving(*end, leave_node{});
  iteration.erase(end);
  const auto carrier =
      std::prev(ranges::find_if(iteration.rbegin(), iteration.rend(), can_carry_vote).base());
  (carrier->is<sync_node>() ? carrier->as<sync_node>()->votes : carrier->as<parallel_loop>()->votes) = true;
  iteration.insert(carrier, check);
  iteration.push_back(leave);
  return true;
}

void add_in(node& holder, const team_shape& team) {
  if (auto* const loop = holder.as<loop_node>()) {
    const auto end = ranges::find_if(loop->iteration, &node::is<end_iteration_node>);
    if (end != loop->iteration.end() && !ride_on_sync(loop->iteration, end) && team.blocks > 1 &&
        team.copies == 0 && is_steady(*loop))
      end->form = periodic_check_node{end->as<end_iteration_node>()->request};
  }
  for (body& nodes : bodies_of(holder)) {
    rewrite_each<end_iteration_node>(nodes, [](const node& end, body& out) {
      out.push_back(serving(end, cancellation_check_node{end.as<end_iteration_node>()->request}));
      out.push_back(serving(end, sync_node{.votes = true}));
      out.push_back(serving(end, leave_node{}));
    });
  }
}

} // namespace

void add_cancellation(ir& program) {
  for_each_graph_body(program.nodes, [](body& nodes) {
    for (node& current : nodes)
      if (const auto* const region = current.as<region_node>())
        for_each_node(current, [&](node& holder) { add_in(holder, region->team); });
  });
}

} // namespace weft::detail
