#include "lowering/cost_model.hpp"
#include "lowering/guards.hpp"
#include "lowering/node_queries.hpp"
#include "lowering/passes/passes.hpp"

#include <algorithm>
#include <unordered_map>

// The first pass stands before the conditional node, so that a loop which ends there starts no idle kernel.
namespace weft::detail {
namespace {

/// About this many kernels share a turn of the conditional node. Up to as many start in vain at the end.
constexpr int kernels_a_turn = 16;
constexpr int most_copies = 8;
constexpr int most_actions = 1024;
/// A pass this many times as long as the conditional node's turn has nothing to gain.
constexpr double long_pass = 40;

class unroller {
public:
  unroller(ir& program, const target& device, bool forced)
      : program_(program), device_(device), forced_(forced) {
    count_mentions(program.body);
  }

  void unroll(node loop, block& out) {
    block& pass = loop.bodies.front();
    if (const std::optional<std::string> reason = obstacle(pass)) {
      add_note(program_, loop.statement, "not unrolled: " + *reason);
      out.push_back(std::move(loop));
      return;
    }
    const int copies = std::clamp(kernels_a_turn / count_kernels(pass), 2, most_copies);
    const std::vector<cell_id> locals = loop.most_passes > 1 ? cells_only_in(pass) : std::vector<cell_id>{};
    // The condition changes before a pass has ended, so the guard is a copy of it.
    const cell_id live = add_temporary(program_, sizeof(unsigned));
    put_under_guard(pass, live);
    // Before the poll, so that it stays in the kernel that ends the pass.
    block& last = pass.back().kind == node_kind::region ? pass.back().bodies.front() : pass;
    last.insert(end_before_poll(last), guard_setter(loop.statement, live, loop.selector, 1, live));
    append({guard_setter(loop.statement, live, loop.selector, 1)}, {}, out);

    if (loop.most_passes <= copies + 1) {
      add_note(program_, loop.statement, "unrolled whole into guarded kernels, with no conditional node");
      for (index_t copy = 1; copy < loop.most_passes; ++copy)
        append(pass, locals, out);
      if (loop.most_passes > 0)
        append(std::move(pass), locals, out);
      return;
    }
    add_note(program_, loop.statement,
             "unrolled: " + std::to_string(copies) +
                 " guarded passes share each turn of its conditional node");
    append(pass, locals, out);
    block turn;
    for (int copy = 0; copy < copies; ++copy)
      append(pass, locals, turn);
    out.push_back(construct_node(node_kind::loop, loop.statement, live, {std::move(turn)}));
    out.back().bounded = loop.bounded;
  }

private:
  std::optional<std::string> obstacle(const block& pass) const {
    if (auto reason = guard_obstacle(program_, pass, node_kind::loop))
      return reason;
    if (count_kernels(pass) > kernels_a_turn * (forced_ ? most_copies : 1))
      return "its body has many kernels already";
    // Scalar work counts as no kernel, and would multiply at each level of a nest.
    int actions = 0;
    for_each_action(pass, [&](const action& /*doer*/) { ++actions; });
    if (actions > most_actions)
      return "its body has many steps already";
    double time = 0;
    for (const node& inner : pass)
      time += graph_time(inner, device_);
    if (!forced_ && time > long_pass * conditional_pass_time)
      return "a pass takes far longer than a turn of its conditional node";
    return std::nullopt;
  }

  void count_mentions(const block& nodes) {
    mentions_.resize(program_.cells.size());
    for_each_cell(nodes, [&](cell_id used) { ++mentions_[used]; });
  }

  /// The temporaries that a pass sets before it reads them. Shared between copies, each would have to be
  /// written back to memory.
  std::vector<cell_id> cells_only_in(const block& pass) const {
    std::unordered_map<cell_id, int> inside;
    std::vector<cell_id> locals;
    for_each_cell(pass, [&](cell_id used) {
      if (++inside[used] == mentions_[used] && program_.cells[used].address == nullptr)
        locals.push_back(used);
    });
    return locals;
  }

  void append(block copy, const std::vector<cell_id>& locals, block& out) {
    cell_names renamed;
    for (const cell_id local : locals)
      renamed[local] = add_temporary(program_, program_.cells[local].size);
    if (!renamed.empty())
      rename_cells(copy, renamed);
    count_mentions(copy);
    out.insert(out.end(), std::make_move_iterator(copy.begin()), std::make_move_iterator(copy.end()));
  }

  ir& program_;
  const target& device_;
  bool forced_;
  /// For each cell, no fewer than the times that the program names it.
  std::vector<int> mentions_;
};

} // namespace

void unroll_loops(ir& program, const target& device, bool forced) {
  bool has_loop = false;
  for_each_graph_block(program.body, [&](const block& nodes) {
    has_loop = has_loop || std::ranges::find(nodes, node_kind::loop, &node::kind) != nodes.end();
  });
  if (!has_loop)
    return;
  unroller pass(program, device, forced);
  for_each_graph_block(program.body, [&](block& nodes) {
    rewrite_nodes(nodes, node_kind::loop, [&](node loop, block& out) {
      if (loop.switches_teams)
        out.push_back(std::move(loop));
      else
        pass.unroll(std::move(loop), out);
    });
  });
}

} // namespace weft::detail
