#include "lowering/analysis/queries.hpp"
#include "lowering/passes/control/predicates.hpp"
#include "lowering/passes/passes.hpp"

#include <fmt/format.h>
#include <range/v3/algorithm/all_of.hpp>
#include <range/v3/algorithm/count_if.hpp>
#include <range/v3/algorithm/find_if.hpp>
#include <range/v3/algorithm/none_of.hpp>

// Driver 580 can hang, or lose the context, where conditional nodes run side by side, so the parallel
// branches that hold any take turns. If two of those may both be endless, the first could keep the second
// from ever failing. So each is cut into pieces that are sure to end, and one loop runs the next piece of
// every branch.
namespace weft::detail {
namespace {

expr piece_number(std::size_t piece) { return number(unsigned_type, piece); }

/// A branch as a switch over its pieces. Each piece ends by choosing the next.
class piece_cutter {
public:
  piece_cutter(ir& program, const node& fork)
      : program_(program), fork_(fork), next_(add_temporary(program, unsigned_type)) {}

  /// Adds to `start` what readies the switch. Past its last piece, the selector is the number of pieces.
  node cut(body branch, body& start) {
    node made = beside(fork_, branch_node{.selector = read(program_, next_), .arms = {}});
    // A body does not look for the stops before it, so none may start after any that the branch could heed.
    made.stops.watched = 0;
    for_each_node(branch, [&](const node& inner) {
      made.stops.watched |= inner.stops.watched | (can_stop(inner) ? inner.stops.own : 0);
    });
    start.push_back(choice(piece_number(0), fork_));
    const std::size_t last = add(std::move(branch), new_piece());
    pieces_[last].push_back(choice(piece_number(pieces_.size()), made));
    made.as<branch_node>()->arms = std::move(pieces_);
    return made;
  }

private:
  std::size_t new_piece() {
    pieces_.emplace_back();
    return pieces_.size() - 1;
  }

  node choice(expr piece, const node& neighbour) const {
    return {.form = assign_node{.target = next_, .value = std::move(piece)},
            .statement = fork_.statement,
            .stops = neighbour.stops};
  }

  /// Adds `nodes` to `piece` and the pieces after it, and returns that in which they end.
  std::size_t add(body nodes, std::size_t piece) {
    for (node& current : nodes) {
      if (!may_be_endless(current))
        pieces_[piece].push_back(std::move(current));
      else if (current.is<loop_node>())
        piece = add_loop(std::move(current), piece);
      else if (current.is<branch_node>())
        piece = add_branch(std::move(current), piece);
      else
        piece = add_fork(std::move(current), piece);
    }
    return piece;
  }

  std::size_t add_loop(node whole, std::size_t piece) {
    loop_node& loop = *whole.as<loop_node>();
    const std::size_t first = new_piece();
    const std::size_t after = new_piece();
    for (const std::size_t testing : {piece, add(std::move(loop.iteration), first)})
      pieces_[testing].push_back(
          choice(choose(read(program_, loop.goes_on), piece_number(first), piece_number(after)), whole));
    return after;
  }

  std::size_t add_branch(node whole, std::size_t piece) {
    branch_node& branch = *whole.as<branch_node>();
    const std::size_t after = new_piece();
    pieces_[piece].push_back(choice(piece_number(after), whole));
    for (std::size_t arm = 0; arm < branch.arms.size(); ++arm) {
      const std::size_t first = new_piece();
      pieces_[piece].push_back(
          choice(choose(chooses(branch, arm), piece_number(first), read(program_, next_)), whole));
      const std::size_t last = add(std::move(branch.arms[arm]), first);
      pieces_[last].push_back(choice(piece_number(after), whole));
    }
    return after;
  }

  /// Its own endless branches have become one by now. That goes last.
  std::size_t add_fork(node fork, std::size_t piece) {
    std::vector<body>& branches = fork.as<fork_node>()->branches;
    const auto found = ranges::find_if(branches, may_be_endless<body>);
    body endless = std::move(*found);
    branches.erase(found);
    pieces_[piece].push_back(std::move(fork));
    // A new piece starts only if none of the others has stopped.
    const std::size_t own = new_piece();
    pieces_[piece].push_back(choice(piece_number(own), fork_));
    return add(std::move(endless), own);
  }

  ir& program_;
  const node& fork_;
  register_id next_;
  std::vector<body> pieces_;
};

auto first_conditional(auto& branch) {
  return ranges::find_if(branch, [](const node& held) { return has_conditional_node(held); });
}

class interleaver {
public:
  interleaver(ir& program, const target& device, bool one_node_at_a_time, std::set<statement_id>& obstacles)
      : program_(program), device_(device), one_node_at_a_time_(one_node_at_a_time), obstacles_(obstacles) {}

  void interleave(node& fork) {
    std::vector<body>& branches = fork.as<fork_node>()->branches;
    // Then even a resident loop keeps a sibling from failing.
    const bool all_wait = one_node_at_a_time_ && can_fail(fork);
    const auto waits = [&](const body& branch) {
      return (all_wait || has_conditional_node(branch)) && may_be_endless(branch);
    };
    if (ranges::count_if(branches, waits) < 2)
      return;
    std::vector<body> others;
    std::vector<body> endless;
    for (body& branch : branches)
      (waits(branch) ? endless : others).push_back(std::move(branch));
    others.push_back(!all_wait && ranges::all_of(endless, has_plain_tail)
                         ? heads_then_tails(fork, std::move(endless))
                         : shared_loop(fork, std::move(endless)));
    branches = std::move(others);
  }

private:
  /// Whether all from its first conditional node on is sure to end, and can stop no sibling.
  static bool has_plain_tail(const body& branch) {
    return ranges::none_of(first_conditional(branch), branch.end(),
                           [](const node& held) { return may_be_endless(held) || can_fail(held); });
  }

  /// Resident loops that only a copy or a library call follows stay side by side.
  static body heads_then_tails(const node& fork, std::vector<body> heads) {
    std::vector<body> tails;
    for (body& head : heads) {
      const auto tail = first_conditional(head);
      tails.emplace_back(std::make_move_iterator(tail), std::make_move_iterator(head.end()));
      head.erase(tail, head.end());
    }
    body both;
    both.push_back(beside(fork, fork_node{std::move(heads)}));
    both.push_back(beside(fork, fork_node{std::move(tails)}));
    for_each_node(both.back(), [&](const node& inner) { both.back().stops.watched |= inner.stops.watched; });
    return both;
  }

  /// A kernel that may be endless cannot be cut, and some devices allow no grid in a piece.
  void find_obstacles(const node& fork, const body& branch) {
    for_each_node(branch, [&](const node& inner) {
      const auto* const region = inner.as<region_node>();
      if (region == nullptr)
        return;
      if (region->team.kind == team_kind::grid && !device_.cooperates_in_bodies)
        obstacles_.insert(fork.statement);
      for_each_node(region->content, [&](const node& loop) {
        if (loop.is<loop_node>() && !loop.as<loop_node>()->bounded)
          obstacles_.insert(loop.statement);
      });
    });
  }

  body shared_loop(const node& fork, std::vector<body> branches) {
    for (const body& branch : branches)
      find_obstacles(fork, branch);
    if (!obstacles_.empty())
      return {beside(fork, fork_node{std::move(branches)})};
    add_note(program_, fork.statement,
             fmt::format(
                 "{} of its branches need conditional nodes and may be endless, so they share one loop, and "
                 "make a pass each in turn; with a literal .fail_after(...) they would run one after another",
                 branches.size()));
    const register_id goes_on = add_temporary(program_, bool_type);
    const auto set = [&](expr value) {
      return beside(fork, assign_node{.target = goes_on, .value = std::move(value)});
    };
    body made{set(truth(true))};
    fork_node pieces;
    body ending;
    std::uint64_t stops = 0;
    for (body& branch : branches) {
      node own = piece_cutter(program_, fork).cut(std::move(branch), made);
      const expr has_more = !chooses(*own.as<branch_node>(), bodies_of(own).size());
      ending.push_back(set(ending.empty() ? has_more : read(program_, goes_on) || has_more));
      stops |= own.stops.watched;
      pieces.branches.emplace_back().push_back(std::move(own));
    }
    // The kernel that ends the turn also sets the loop's handle, and takes its stops from its first node.
    for (node& one : ending)
      one.stops.watched = stops;
    body turn;
    turn.push_back(beside(fork, std::move(pieces)));
    append(turn, std::move(ending));
    made.push_back(beside(fork, loop_node{.goes_on = goes_on, .iteration = std::move(turn)}));
    return made;
  }

  ir& program_;
  const target& device_;
  bool one_node_at_a_time_;
  std::set<statement_id>& obstacles_;
};

} // namespace

void interleave_loops(ir& program, const target& device, host_control host_drives,
                      std::reference_wrapper<std::set<statement_id>> obstacles) {
  interleaver pass(program, device, host_drives == host_control::everything, obstacles);
  for_each_graph_body(program.nodes, [&](body& nodes) {
    for (node& current : nodes)
      if (current.is<fork_node>())
        pass.interleave(current);
  });
}

} // namespace weft::detail
