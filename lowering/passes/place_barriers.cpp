#include "lowering/node_queries.hpp"
#include "lowering/passes/passes.hpp"
#include "lowering/races.hpp"

#include <range/v3/algorithm/find.hpp>

#include <algorithm>
#include <optional>

namespace weft::detail {
namespace {

node barrier_node(statement_id owner) {
  return action_node(node_kind::scalar, builtin(opcode::barrier, owner, {}));
}

void add_barrier(block& out, touches& pending, statement_id owner) {
  out.push_back(barrier_node(owner));
  pending.clear();
}

void append(touches& pending, const touches& added) {
  for (const touch& one : added)
    if (ranges::find(pending, one) == pending.end())
      pending.push_back(one);
}

/// Whether the last barrier of a pass is that of a reduction which always runs and cannot fail.
bool ends_after_reduction(const block& pass) {
  const auto last = std::ranges::find_if(pass.rbegin(), pass.rend(), meets);
  return last != pass.rend() && last->kind == node_kind::sweep && !can_stop(*last);
}

node pace_node(pace_phase phase, statement_id owner) {
  return action_node(node_kind::scalar,
                     builtin(opcode::pace, owner, {number(static_cast<std::size_t>(phase))}));
}

void place(block& nodes, touches& pending);

/// Returns what the pass touches after its last barrier. `all` is what the whole loop touches, and `before`
/// the nodes that precede it.
touches place_in_pass(node& loop, const touches& all, block& before) {
  const statement_id owner = loop.statement;
  const bool is_paced = runs_freely(loop);
  block& pass = loop.bodies.front();
  std::optional<node> poll;
  if (is_poll(pass.back())) {
    poll = std::move(pass.back());
    pass.pop_back();
  }
  touches pending;
  place(pass, pending);
  const bool races = race(from_earlier_pass(pending, pass), all);
  if (!poll) {
    if (races)
      add_barrier(pass, pending, owner);
    return pending;
  }

  std::uint16_t& flags = poll->actions.front().arguments.front().number;
  if (!races && ends_after_reduction(pass)) {
    flags |= shares_barrier;
    pass.push_back(std::move(*poll));
  } else if (is_paced) {
    flags |= paced;
    before.push_back(pace_node(pace_phase::start, owner));
    pass.insert(pass.end(), {barrier_node(owner), pace_node(pace_phase::propose, owner), std::move(*poll),
                             barrier_node(owner), pace_node(pace_phase::adopt, owner)});
  } else {
    pass.push_back(std::move(*poll));
    add_barrier(pass, pending, owner);
  }
  return pending;
}

/// `pending` holds what has been touched since the last barrier.
void place(block& nodes, touches& pending) {
  block out;
  for (node& current : nodes) {
    const statement_id owner = current.statement;
    const touches own = touches_of(current);
    if (current.kind != node_kind::branch && current.kind != node_kind::parallel && race(pending, own))
      add_barrier(out, pending, owner);

    if (current.kind == node_kind::loop) {
      append(pending, place_in_pass(current, own, out));
    } else if (current.kind == node_kind::branch) {
      const touches before = pending;
      if (!current.is_switch && current.bodies.size() == 2)
        pending.clear();
      for (block& arm : current.bodies) {
        touches after = before;
        place(arm, after);
        append(pending, after);
      }
    } else if (current.kind == node_kind::parallel) {
      for (block& branch : current.bodies)
        place(branch, pending);
    } else if (current.actions.front().code != opcode::exchange) {
      append(pending, own);
    }

    // Blocks agree on a total or a stop at a barrier. A sweep brings its own.
    const bool votes = !current.actions.empty() && current.actions.front().leader_only && can_stop(current);
    if (current.kind == node_kind::sweep && (reduces(current) || can_stop(current)))
      pending.clear();
    out.push_back(std::move(current));
    if (votes)
      add_barrier(out, pending, owner);
  }
  nodes = std::move(out);
}

bool stays_in_frame(const node& current) {
  if (current.kind != node_kind::scalar)
    return false;
  const action& doer = current.actions.front();
  return doer.code < opcode::sweep && doer.memory.empty() && !doer.barrier && !doer.can_stop &&
         !doer.leader_only;
}

/// Where a pass ends with scalar work, a poll and a barrier, this does the work while the barrier fills.
void arrive_early(block& pass) {
  if (pass.size() < 2 || !is_poll(pass.end()[-2]))
    return;
  const auto poll = pass.end() - 2;
  poll->actions.front().arguments.front().number |= arrives_early;
  pass.back().actions.front().arguments = {number(1)};
  std::rotate(std::find_if_not(std::make_reverse_iterator(poll), pass.rend(), stays_in_frame).base(), poll,
              poll + 1);
}

/// Lets only the last block to finish the sweep go on to the tail.
void converge_before_tail(block& content) {
  const auto tail = ranges::find(content, node_kind::sweep, &node::kind) + 1;
  if (tail != content.end() && !tail->actions.front().always)
    content.insert(tail, action_node(node_kind::scalar, builtin(opcode::converge, tail->statement, {})));
}

} // namespace

void place_barriers(ir& program) {
  for_each_node(program.body, [](node& region) {
    if (region.kind != node_kind::region || region.team.kind == team_kind::one_block)
      return;
    if (region.resident) {
      touches pending;
      place(region.bodies.front(), pending);
      for_each_node(region, [&](node& loop) {
        if (loop.kind == node_kind::loop && region.team.kind == team_kind::grid)
          arrive_early(loop.bodies.front());
      });
    } else {
      converge_before_tail(region.bodies.front());
    }
  });
}

} // namespace weft::detail
