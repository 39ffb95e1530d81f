#include "lowering/node_queries.hpp"
#include "lowering/passes/passes.hpp"
#include "lowering/turns.hpp"

#include <range/v3/algorithm/all_of.hpp>
#include <range/v3/algorithm/find_if.hpp>

// If two branches that take turns may both be endless, the first could keep the second from ever failing. So
// each is cut into pieces that are sure to end, and one loop runs the next piece of every branch.
namespace weft::detail {
namespace {

/// A branch as a switch over its pieces. Each piece ends by choosing the next.
class piece_cutter {
public:
  piece_cutter(ir& program, const node& parallel)
      : program_(program), parallel_(parallel), next_(add_temporary(program, sizeof(unsigned))) {}

  /// Adds to `start` what readies the switch. Past its last piece, the selector is the number of pieces.
  node cut(block branch, block& start) {
    node made = construct_node(node_kind::branch, parallel_.statement, next_, {});
    made.is_switch = true;
    made.own_stop = parallel_.own_stop;
    // A body does not look for the stops before it, so none may start after any that the branch could heed.
    for_each_node(branch, [&](const node& inner) {
      made.watched_stops |= inner.watched_stops | (can_stop(inner) ? inner.own_stop : 0);
    });
    start.push_back(choice(0, parallel_));
    const std::size_t last = add(std::move(branch), new_piece());
    pieces_[last].push_back(choice(pieces_.size(), made));
    made.bodies = std::move(pieces_);
    return made;
  }

private:
  std::size_t new_piece() {
    pieces_.emplace_back();
    return pieces_.size() - 1;
  }

  node choice(std::size_t piece, const node& neighbour, cell_id only_if = no_cell) const {
    action choose = copy_action(program_, parallel_.statement, next_, literal(static_cast<unsigned>(piece)));
    choose.guard = only_if;
    return scalar_beside(neighbour, std::move(choose));
  }

  /// Adds `nodes` to `piece` and the pieces after it, and returns that in which they end.
  std::size_t add(block nodes, std::size_t piece) {
    for (node& current : nodes) {
      if (!may_be_endless(current))
        pieces_[piece].push_back(std::move(current));
      else if (current.kind == node_kind::loop)
        piece = add_loop(std::move(current), piece);
      else if (current.kind == node_kind::branch)
        piece = add_branch(std::move(current), piece);
      else
        piece = add_parallel(std::move(current), piece);
    }
    return piece;
  }

  std::size_t add_loop(node loop, std::size_t piece) {
    const std::size_t body = new_piece();
    const std::size_t after = new_piece();
    for (const std::size_t testing : {piece, add(std::move(loop.bodies.front()), body)})
      pieces_[testing].insert(pieces_[testing].end(),
                              {choice(after, loop), choice(body, loop, loop.selector)});
    return after;
  }

  std::size_t add_branch(node branch, std::size_t piece) {
    const std::size_t after = new_piece();
    pieces_[piece].push_back(choice(after, branch));
    const cell_id chosen = add_temporary(program_, sizeof(unsigned));
    for (unsigned arm = 0; arm < branch.bodies.size(); ++arm) {
      const std::size_t first = new_piece();
      const unsigned key = branch.is_switch ? arm : 1 - arm;
      const action test = builtin(opcode::select, parallel_.statement,
                                  {writing(chosen), reading(branch.selector), literal(key), literal(1U)});
      pieces_[piece].insert(pieces_[piece].end(),
                            {scalar_beside(branch, test), choice(first, branch, chosen)});
      const std::size_t last = add(std::move(branch.bodies[arm]), first);
      pieces_[last].push_back(choice(after, branch));
    }
    return after;
  }

  /// Its own endless branches have become one by now. That goes last.
  std::size_t add_parallel(node parallel, std::size_t piece) {
    const auto found =
        ranges::find_if(parallel.bodies, [](const block& body) { return may_be_endless(body); });
    block endless = std::move(*found);
    parallel.bodies.erase(found);
    pieces_[piece].push_back(std::move(parallel));
    // A new piece starts only if none of the others has stopped.
    const std::size_t own = new_piece();
    pieces_[piece].push_back(choice(own, parallel_));
    return add(std::move(endless), own);
  }

  ir& program_;
  const node& parallel_;
  cell_id next_;
  std::vector<block> pieces_;
};

class interleaver {
public:
  interleaver(ir& program, const target& device, std::set<statement_id>& obstacles)
      : program_(program), device_(device), obstacles_(obstacles) {}

  void interleave(node& parallel) {
    const auto waits = [](const block& branch) {
      return needs_conditional(branch) && may_be_endless(branch);
    };
    if (std::ranges::count_if(parallel.bodies, waits) < 2)
      return;
    std::vector<block> others;
    std::vector<block> endless;
    for (block& branch : parallel.bodies)
      (waits(branch) ? endless : others).push_back(std::move(branch));
    others.push_back(ranges::all_of(endless, has_plain_tail) ? heads_then_tails(parallel, std::move(endless))
                                                             : shared_loop(parallel, std::move(endless)));
    parallel.bodies = std::move(others);
  }

private:
  /// Whether all from its first conditional node on is sure to end, and can stop no sibling.
  static bool has_plain_tail(const block& branch) {
    return std::none_of(ranges::find_if(branch, has_conditional_node), branch.end(),
                        [](const node& held) { return may_be_endless(held) || can_fail(held); });
  }

  static node like(const node& parallel, std::vector<block> branches) {
    node made = construct_node(node_kind::parallel, parallel.statement, no_cell, std::move(branches));
    made.watched_stops = parallel.watched_stops;
    made.own_stop = parallel.own_stop;
    return made;
  }

  /// Resident loops that only a copy or a library call follows stay side by side.
  static block heads_then_tails(const node& parallel, std::vector<block> heads) {
    std::vector<block> tails;
    for (block& head : heads) {
      const auto tail = ranges::find_if(head, has_conditional_node);
      tails.emplace_back(std::make_move_iterator(tail), std::make_move_iterator(head.end()));
      head.erase(tail, head.end());
    }
    block both;
    both.push_back(like(parallel, std::move(heads)));
    both.push_back(like(parallel, std::move(tails)));
    for_each_node(both.back(), [&](const node& inner) { both.back().watched_stops |= inner.watched_stops; });
    return both;
  }

  /// A kernel that may be endless cannot be cut, and some devices allow no grid in a piece.
  void find_obstacles(const node& parallel, const block& branch) {
    for_each_node(branch, [&](const node& region) {
      if (region.kind != node_kind::region)
        return;
      if (region.team.kind == team_kind::grid && !device_.cooperates_in_bodies)
        obstacles_.insert(parallel.statement);
      for_each_node(region, [&](const node& loop) {
        if (loop.kind == node_kind::loop && !loop.bounded)
          obstacles_.insert(loop.statement);
      });
    });
  }

  block shared_loop(const node& parallel, std::vector<block> branches) {
    for (const block& branch : branches)
      find_obstacles(parallel, branch);
    if (!obstacles_.empty())
      return {like(parallel, std::move(branches))};
    add_note(
        program_, parallel.statement,
        std::to_string(branches.size()) +
            " of its branches need conditional nodes and may be endless, so they share one loop, and make "
            "a pass each in turn; with a literal .fail_after(...) they would run one after another");
    const cell_id go = add_temporary(program_, sizeof(unsigned));
    const cell_id all_ended = add_temporary(program_, sizeof(unsigned));
    const auto scalar = [&](action only) { return scalar_beside(parallel, std::move(only)); };
    const auto select = [&](cell_id target, cell_id tested, std::size_t key, const argument& only_if) {
      return scalar(
          builtin(opcode::select, parallel.statement,
                  {writing(target), reading(tested), literal(static_cast<unsigned>(key)), only_if}));
    };
    block made{scalar(copy_action(program_, parallel.statement, go, literal(1U)))};
    block turn{like(parallel, {})};
    for (block& branch : branches) {
      node pieces = piece_cutter(program_, parallel).cut(std::move(branch), made);
      turn.push_back(select(all_ended, pieces.selector, pieces.bodies.size(),
                            turn.size() == 1 ? literal(1U) : reading(all_ended)));
      turn.front().bodies.emplace_back().push_back(std::move(pieces));
    }
    turn.push_back(select(go, all_ended, 0, literal(1U)));
    // The kernel that ends the turn also sets the loop's handle, and takes its stops from its first node.
    std::uint64_t stops = 0;
    for (const block& own : turn.front().bodies)
      stops |= own.front().watched_stops;
    for (auto ending = turn.begin() + 1; ending != turn.end(); ++ending)
      ending->watched_stops = stops;
    node& loop =
        made.emplace_back(construct_node(node_kind::loop, parallel.statement, go, {std::move(turn)}));
    loop.watched_stops = parallel.watched_stops;
    loop.own_stop = parallel.own_stop;
    return made;
  }

  ir& program_;
  const target& device_;
  std::set<statement_id>& obstacles_;
};

} // namespace

void interleave_loops(ir& program, const target& device,
                      std::reference_wrapper<std::set<statement_id>> obstacles) {
  interleaver pass(program, device, obstacles);
  for_each_graph_block(program.body, [&](block& nodes) {
    for (node& current : nodes)
      if (current.kind == node_kind::parallel)
        pass.interleave(current);
  });
}

} // namespace weft::detail
