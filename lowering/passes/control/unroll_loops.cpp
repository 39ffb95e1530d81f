#include "lowering/analysis/cost_model.hpp"
#include "lowering/passes/control/predicates.hpp"
#include "lowering/passes/passes.hpp"

#include <fmt/format.h>
#include <range/v3/algorithm/any_of.hpp>

#include <algorithm>
#include <unordered_map>

// The first iteration stands before the conditional node, so that a loop which ends there starts no idle
// kernel.
namespace weft::detail {
namespace {

/// About this many kernels share a turn of the conditional node. Up to as many start in vain at the end.
constexpr int kernels_a_turn = 16;
constexpr int most_copies = 8;
constexpr int most_nodes = 1024;
/// An iteration this many times as long as the conditional node's turn has nothing to gain.
constexpr double long_iteration = 40;

class unroller {
public:
  unroller(ir& program, const target& device, bool forced)
      : program_(program), device_(device), forced_(forced) {
    count_mentions(program.nodes);
  }

  void unroll(node whole, body& out) {
    loop_node& loop = *whole.as<loop_node>();
    if (const std::optional<std::string> reason = obstacle(loop.iteration)) {
      add_note(program_, whole.statement, "not unrolled: " + *reason);
      out.push_back(std::move(whole));
      return;
    }
    body iteration = std::exchange(loop.iteration, {});
    const int copies = std::clamp(kernels_a_turn / count_kernels(iteration), 2, most_copies);
    const std::vector<register_id> locals =
        loop.most_iterations > 1 ? registers_only_in(iteration) : std::vector<register_id>{};
    // The condition changes before an iteration has ended, so the predicate is a copy of it.
    const register_id live = add_temporary(program_, bool_type);
    const expr goes_on = read(program_, std::exchange(loop.goes_on, live));
    put_under_predicate(iteration, live);
    // It stays in the kernel that ends the iteration.
    body& last = iteration.back().is<region_node>() ? bodies_of(iteration.back()).front() : iteration;
    last.push_back(beside(whole, predicate_node{.target = live, .value = read(program_, live) && goes_on}));
    add_copy({beside(whole, predicate_node{.target = live, .value = goes_on})}, {}, out);

    if (loop.most_iterations <= copies + 1) {
      add_note(program_, whole.statement, "unrolled whole into guarded kernels, with no conditional node");
      for (index_t copy = 0; copy < loop.most_iterations; ++copy)
        add_copy(iteration, locals, out);
      return;
    }
    program_.statements[whole.statement].unrolled_iterations = copies;
    add_note(program_, whole.statement,
             fmt::format("unrolled: {} guarded passes share each turn of its conditional node", copies));
    add_copy(iteration, locals, out);
    for (int copy = 0; copy < copies; ++copy)
      add_copy(iteration, locals, loop.iteration);
    out.push_back(std::move(whole));
  }

private:
  std::optional<std::string> obstacle(const body& iteration) const {
    if (auto reason = predicate_obstacle(program_, iteration, true))
      return reason;
    if (count_kernels(iteration) > kernels_a_turn * (forced_ ? most_copies : 1))
      return "its body has many kernels already";
    // Scalar work counts as no kernel, and would multiply at each level of a nest.
    int nodes = 0;
    for_each_node(iteration, [&](const node& /*inner*/) { ++nodes; });
    if (nodes > most_nodes)
      return "its body has many steps already";
    double time = 0;
    for (const node& inner : iteration)
      time += graph_time(inner, device_);
    if (!forced_ && time > long_iteration * conditional_iteration_time)
      return "a pass takes far longer than a turn of its conditional node";
    return std::nullopt;
  }

  void count_mentions(const body& nodes) {
    mentions_.resize(program_.registers.size());
    for (const node& current : nodes)
      for_each_mention(current, [&](register_id used) { ++mentions_[used]; });
  }

  /// The temporaries that an iteration sets before it reads them. Shared between copies, each would need a
  /// spill slot.
  std::vector<register_id> registers_only_in(const body& iteration) const {
    std::unordered_map<register_id, int> inside;
    std::vector<register_id> locals;
    for (const node& current : iteration)
      for_each_mention(current, [&](register_id used) {
        if (++inside[used] == mentions_[used] && !program_.registers[used].address)
          locals.push_back(used);
      });
    return locals;
  }

  void add_copy(body copy, const std::vector<register_id>& locals, body& out) {
    std::unordered_map<register_id, register_id> renamed;
    for (const register_id local : locals)
      renamed[local] = add_temporary(program_, program_.registers[local].type);
    if (!renamed.empty())
      rename_registers(copy, renamed);
    count_mentions(copy);
    append(out, std::move(copy));
  }

  ir& program_;
  const target& device_;
  bool forced_;
  /// For each register, no fewer than the times that the program names it.
  std::vector<int> mentions_;
};

} // namespace

void unroll_loops(ir& program, const target& device, bool forced) {
  bool has_loop = false;
  for_each_graph_body(program.nodes, [&](const body& nodes) {
    has_loop = has_loop || ranges::any_of(nodes, &node::is<loop_node>);
  });
  if (!has_loop)
    return;
  unroller pass(program, device, forced);
  for_each_graph_body(program.nodes, [&](body& nodes) {
    rewrite_each<loop_node>(nodes, [&](node loop, body& out) {
      if (loop.as<loop_node>()->switches_teams)
        out.push_back(std::move(loop));
      else
        pass.unroll(std::move(loop), out);
    });
  });
}

} // namespace weft::detail
