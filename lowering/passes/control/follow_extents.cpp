#include "lowering/analysis/cost_model.hpp"
#include "lowering/analysis/resident_needs.hpp"
#include "lowering/passes/passes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

// `loop(body)` becomes `wide; loop(narrow; wide)`, where each of those is a copy of the loop that also ends
// when the extents call for the other. The narrow copy finds out too late, after a slow iteration. So the
// wide one first waits for as many small iterations as would pay for the slowest.
namespace weft::detail {
namespace {

/// Going narrow and back costs a turn of a conditional node and two kernels.
constexpr double switch_time = conditional_iteration_time + 4 * kernel_boundary_time;

constexpr index_t any_extent = std::numeric_limits<index_t>::max();
constexpr index_t longest_wait = 4096;

bool is_sized_on_device(const node& one) {
  return one.is<parallel_loop>() && !is_constant(one.as<parallel_loop>()->extent);
}

/// A copy of `loop` that reckons with at most `elements` where the device decides.
node reckoning_with(node loop, index_t elements) {
  for_each_node(loop, [&](node& inner) {
    if (is_sized_on_device(inner))
      inner.as<parallel_loop>()->bounds.likely = std::min(inner.as<parallel_loop>()->bounds.ample, elements);
  });
  return loop;
}

class extent_follower {
public:
  extent_follower(ir& program, const target& device) : program_(program), device_(device) {}

  void split(node loop, body& out) {
    const index_t wait = wait_for(loop);
    if (wait == 0) {
      out.push_back(std::move(loop));
      return;
    }
    add_note(
        program_, loop.statement,
        fmt::format("moves to one block after {} passes of at most {} elements, and back after a larger one",
                    wait, small_extent()));
    const loop_node& whole = *loop.as<loop_node>();
    loop_node turns{
        .goes_on = whole.goes_on, .iteration = {}, .bounded = whole.bounded, .switches_teams = true};
    add_copy(reckoning_with(loop, device_.block_threads), 0, turns.iteration);
    add_copy(reckoning_with(loop, any_extent), wait, turns.iteration);
    add_copy(reckoning_with(loop, any_extent), wait, out);
    out.push_back(beside(loop, std::move(turns)));
  }

private:
  index_t small_extent() const { return 2 * index_t{device_.block_threads}; }

  /// What one block saves on an iteration against the whole device.
  double saving(const node& loop) const {
    double saved = 0;
    for (const node& inner : bodies_of(loop).front())
      saved += resident_time(inner, device_, team_kind::grid, device_.multiprocessors) -
               resident_time(inner, device_, team_kind::one_block, 1);
    return saved;
  }

  /// How many small iterations in a row make the loop go narrow, or 0 for never.
  index_t wait_for(const node& loop) const {
    if (!any_node(loop, is_sized_on_device) || must_reside(program_, loop) ||
        resident_survey(program_).needs_of(loop).obstructed)
      return 0;
    const double gain = saving(reckoning_with(loop, small_extent()));
    const double worst_loss = -saving(reckoning_with(loop, any_extent));
    const double wait = std::ceil((worst_loss + switch_time) / gain);
    const auto iterations =
        static_cast<double>(std::min(loop.as<loop_node>()->most_iterations, longest_wait));
    return gain > 0 && worst_loss > gain && 2 * wait < iterations ? static_cast<index_t>(wait) : 0;
  }

  /// Adds the narrow copy for a `wait` of 0, and else the wide one.
  void add_copy(node copy, index_t wait, body& out) {
    loop_node& loop = *copy.as<loop_node>();
    const auto set = [&](register_id target, expr value) {
      return beside(copy, assign_node{.target = target, .value = std::move(value)});
    };
    const expr goes_on = read(program_, std::exchange(loop.goes_on, add_temporary(program_, bool_type)));
    // A large extent clears this. In the narrow copy it is 1 until then, and in the wide one it counts
    // iterations.
    const register_id counter = add_temporary(program_, index_type);
    const expr small = read(program_, counter);
    for_each_graph_body(loop.iteration, [&](body& nodes) {
      rewrite_nodes(nodes, [&](node current, body& rewritten) {
        if (is_sized_on_device(current))
          rewritten.push_back(
              set(counter, choose(less(index_constant(small_extent()), current.as<parallel_loop>()->extent),
                                  index_constant(0), small)));
        rewritten.push_back(std::move(current));
      });
    });
    if (wait != 0)
      loop.iteration.push_back(set(counter, binary(operation::add, small, index_constant(1))));
    loop.iteration.push_back(set(loop.goes_on, goes_on && (wait != 0 ? less(small, index_constant(wait))
                                                                     : convert(small, bool_type))));
    out.push_back(set(counter, index_constant(wait == 0 ? 1 : 0)));
    out.push_back(set(loop.goes_on, goes_on));
    out.push_back(std::move(copy));
  }

  ir& program_;
  const target& device_;
};

/// A loop inside another is left whole, so that the outer one can stay resident.
void split_outer_loops(extent_follower& follower, body& nodes) {
  for (node& current : nodes)
    if (current.is<fork_node, branch_node>())
      for (body& inner : bodies_of(current))
        split_outer_loops(follower, inner);
  rewrite_each<loop_node>(nodes, [&](node loop, body& out) { follower.split(std::move(loop), out); });
}

} // namespace

void follow_extents(ir& program, const target& device) {
  extent_follower follower(program, device);
  split_outer_loops(follower, program.nodes);
}

} // namespace weft::detail
