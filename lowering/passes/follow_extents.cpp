#include "lowering/cost_model.hpp"
#include "lowering/node_queries.hpp"
#include "lowering/passes/passes.hpp"
#include "lowering/resident_needs.hpp"

#include <algorithm>
#include <cmath>

// `loop(pass)` becomes `wide; loop(narrow; wide)`, where each of those is a copy of the loop that also ends
// when the extents call for the other. The narrow copy finds out too late, after a slow pass. So the wide one
// first waits for as many small passes as would pay for the slowest.
namespace weft::detail {
namespace {

/// Going narrow and back costs a turn of a conditional node and two kernels.
constexpr double switch_time = conditional_pass_time + 4 * kernel_boundary_time;

constexpr index_t any_extent = std::numeric_limits<index_t>::max();
constexpr index_t most_patience = 4096;

bool is_sized_on_device(const action& call) { return call.extent.cell != no_cell; }

/// A copy of `loop` that reckons with at most `elements` where the device decides.
node reckoning_with(node loop, index_t elements) {
  for_each_action(loop, [&](action& call) {
    if (is_sized_on_device(call))
      call.likely_elements = std::min(call.ample_elements, elements);
  });
  return loop;
}

class extent_follower {
public:
  extent_follower(ir& program, const target& device) : program_(program), device_(device) {}

  void split(node loop, block& out) {
    const index_t patience = patience_for(loop);
    if (patience == 0) {
      out.push_back(std::move(loop));
      return;
    }
    add_note(program_, loop.statement,
             "moves to one block after " + std::to_string(patience) + " passes of at most " +
                 std::to_string(small_extent()) + " elements, and back after a larger one");
    block turn;
    add_copy(reckoning_with(loop, device_.block_threads), 0, turn);
    add_copy(reckoning_with(loop, any_extent), patience, turn);
    add_copy(reckoning_with(loop, any_extent), patience, out);
    out.push_back(construct_node(node_kind::loop, loop.statement, loop.selector, {std::move(turn)}));
    out.back().bounded = loop.bounded;
    out.back().switches_teams = true;
  }

private:
  index_t small_extent() const { return 2 * index_t{device_.block_threads}; }

  /// What one block saves on a pass against the whole device.
  double saving(const node& loop) const {
    double saved = 0;
    for (const node& inner : loop.bodies.front())
      saved += resident_time(inner, device_, team_kind::grid, device_.multiprocessors) -
               resident_time(inner, device_, team_kind::one_block, 1);
    return saved;
  }

  /// How many small passes in a row make the loop go narrow, or 0 for never.
  index_t patience_for(const node& loop) const {
    if (!any_action(loop, is_sized_on_device) || !resident_survey(program_).needs_of(loop).obstacle.empty())
      return 0;
    const double gain = saving(reckoning_with(loop, small_extent()));
    const double worst_loss = -saving(reckoning_with(loop, any_extent));
    const double patience = std::ceil((worst_loss + switch_time) / gain);
    const auto passes = static_cast<double>(std::min(loop.most_passes, most_patience));
    return gain > 0 && worst_loss > gain && 2 * patience < passes ? static_cast<index_t>(patience) : 0;
  }

  /// Adds the narrow copy for a `patience` of 0, and else the wide one.
  void add_copy(node loop, index_t patience, block& out) {
    const statement_id owner = loop.statement;
    const auto scalar = [&](opcode code, std::vector<argument> arguments) {
      return action_node(node_kind::scalar, builtin(code, owner, std::move(arguments)));
    };
    const cell_id go = std::exchange(loop.selector, add_temporary(program_, sizeof(unsigned)));
    // A large extent clears this. In the narrow copy it is 1 until then, and in the wide one it counts
    // passes.
    const cell_id small = add_temporary(program_, sizeof(index_t));
    block& pass = loop.bodies.front();
    for_each_action(pass, [&](action& call) {
      if (is_sized_on_device(call)) {
        call.while_small = small;
        call.small_elements = small_extent();
      }
    });

    block ending;
    if (patience != 0) {
      const cell_id unused = add_temporary(program_, sizeof(index_t));
      ending.push_back(scalar(opcode::next_pass, {writing(loop.selector), changing(small), literal(patience),
                                                  number(1), writing(unused), writing(unused)}));
    }
    ending.push_back(scalar(opcode::select, {writing(loop.selector), reading(go), literal(1U),
                                             reading(patience != 0 ? loop.selector : small)}));
    pass.insert(end_before_poll(pass), ending.begin(), ending.end());

    out.push_back(action_node(node_kind::scalar,
                              copy_action(program_, owner, small, literal(index_t{patience == 0 ? 1 : 0}))));
    out.push_back(action_node(node_kind::scalar, copy_action(program_, owner, loop.selector, reading(go))));
    out.push_back(std::move(loop));
  }

  ir& program_;
  const target& device_;
};

/// A loop inside another is left whole, so that the outer one can stay resident.
void split_outer_loops(extent_follower& follower, block& nodes) {
  for (node& current : nodes)
    if (current.kind == node_kind::parallel || current.kind == node_kind::branch)
      for (block& body : current.bodies)
        split_outer_loops(follower, body);
  rewrite_nodes(nodes, node_kind::loop, [&](node loop, block& out) { follower.split(std::move(loop), out); });
}

} // namespace

void follow_extents(ir& program, const target& device) {
  extent_follower follower(program, device);
  split_outer_loops(follower, program.body);
}

} // namespace weft::detail
