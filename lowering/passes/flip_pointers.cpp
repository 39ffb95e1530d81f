#include "lowering/cost_model.hpp"
#include "lowering/passes/passes.hpp"

#include <weft/lowering/detail/native_step.hpp>

#include <array>
#include <map>
#include <optional>

// Inside the loop, each view of the two arrays is a cell, and a flip exchanges it with the same view of the
// other array. Accesses keep the addresses that the user wrote: between two flips those still tell what
// overlaps, and a flip is ordered like a write to both.
namespace weft::detail {
namespace {

/// Each view costs an instruction at each flip.
constexpr std::size_t most_views = 8;
/// Each pair of arrays costs this pass a walk through the loop.
constexpr std::size_t most_pairs = 32;

class flipped_pair {
public:
  flipped_pair(ir& program, action flip) : program_(program), flip_(std::move(flip)) {}

  /// Finds the views that `loop` has of the arrays, and returns why they cannot move, if so.
  std::optional<std::string> examine(const node& loop) {
    if (side(0).kind != side(1).kind || side(0).begin % max_alignment != side(1).begin % max_alignment)
      return "its arrays differ in alignment or in the kind of memory";
    std::optional<std::string> reason;
    for_each_action(loop, [&](const action& doer) {
      if (const char* const cause = obstacle(doer))
        reason = describe(program_, doer.statement) + cause;
    });
    if (views_.empty())
      views_.try_emplace({.offset = 0, .size = flip_.most_elements});
    if (!reason && views_.size() > most_views)
      return "the loop uses many slices of its arrays";
    return reason;
  }

  /// Rewrites `loop`, and adds the nodes that go before and after it.
  void rewrite(node& loop, block& before, block& after) {
    for (auto& [place, cells] : views_) {
      for (const std::size_t which : {0, 1}) {
        cells[which] = add_temporary(program_, sizeof(raw_array));
        // NOLINTNEXTLINE(performance-no-int-to-ptr): it was a pointer.
        const raw_array view{.data = reinterpret_cast<void*>(side(which).begin + place.offset),
                             .size = place.size};
        before.push_back(action_node(node_kind::scalar,
                                     copy_action(program_, loop.statement, cells[which], literal(view))));
      }
    }
    const cell_id flipped = add_temporary(program_, sizeof(unsigned));
    for_each_graph_block(loop.bodies.front(), [&](block& nodes) {
      rewrite_nodes(nodes, node_kind::sweep, [&](node sweep, block& out) {
        if (flips_these(sweep.actions.front()))
          add_exchanges(sweep.statement, flipped, out);
        else
          out.push_back(std::move(sweep));
      });
    });
    for_each_action(loop, [&](action& doer) {
      for (argument& given : doer.arguments)
        if (const auto found = locate(given))
          given = reading(views_.at(found->second)[found->first]);
    });
    add_settlement(flipped, after);
  }

  bool flips_these(const action& doer) const {
    return is_fixed_flip(program_, doer) &&
           (doer.memory == flip_.memory || doer.memory == std::vector{side(1), side(0)});
  }

  static bool is_fixed_flip(const ir& program, const action& doer) {
    return program.statements[doer.statement].source->kind == syntax_kind::flip && doer.most_elements > 0 &&
           !doer.unguarded && doer.arguments[1].constant && doer.arguments[2].constant;
  }

private:
  struct view_place {
    std::uint64_t offset;
    index_t size;

    friend auto operator<=>(const view_place&, const view_place&) = default;
  };

  const memory_access& side(std::size_t which) const { return flip_.memory[which]; }

  bool holds(std::size_t which, std::uint64_t begin, std::uint64_t end) const {
    return side(which).begin <= begin && begin < end && end <= side(which).end;
  }

  std::optional<std::pair<std::size_t, view_place>> locate(const argument& given) const {
    if (!given.constant || given.constant->element_size == 0)
      return std::nullopt;
    const raw_array view = fixed_memory(*given.constant);
    const auto begin = reinterpret_cast<std::uintptr_t>(view.data);
    for (const std::size_t which : {0, 1})
      if (holds(which, begin, begin + static_cast<std::uint64_t>(view.size) * given.constant->element_size))
        return std::pair{which, view_place{.offset = begin - side(which).begin, .size = view.size}};
    return std::nullopt;
  }

  const char* obstacle(const action& doer) {
    if (doer.barrier)
      return " is a barrier, and may know their addresses";
    const auto* const step = std::get_if<step_node>(&doer.native);
    const bool follows =
        doer.native.index() == 0 || (step != nullptr && step->step->traits.form == native_form::kernel &&
                                     step->step->traits.takes_device_values);
    for (const memory_access& used : doer.memory) {
      for (const std::size_t which : {0, 1}) {
        if (std::max(used.begin, side(which).begin) >= std::min(used.end, side(which).end))
          continue;
        if (!follows)
          return " has their addresses fixed at compile";
        if (!holds(which, used.begin, used.end) || doer.code == opcode::exchange)
          return " reaches past one of its arrays";
      }
    }
    for (const argument& given : doer.arguments)
      if (const auto found = locate(given); found && !flips_these(doer))
        views_.try_emplace(found->second);
    return nullptr;
  }

  void add_exchanges(statement_id owner, cell_id flipped, block& out) const {
    add_note(program_, owner, "exchanges pointers; the data moves at most once, after the loop");
    for (const auto& [place, cells] : views_) {
      const cell_id flag =
          place == views_.begin()->first ? flipped : add_temporary(program_, sizeof(unsigned));
      action exchange =
          builtin(opcode::exchange, owner, {changing(cells[0]), changing(cells[1]), changing(flag)});
      exchange.memory = flip_.memory;
      for (memory_access& whole : exchange.memory)
        whole.element_view = 0;
      out.push_back(action_node(node_kind::scalar, std::move(exchange)));
    }
  }

  /// A stop can leave the arrays flipped too. So this runs even then, and clears `flipped` for the next time.
  void add_settlement(cell_id flipped, block& out) const {
    action settle = flip_;
    settle.guard = flipped;
    action clear = copy_action(program_, flip_.statement, flipped, literal(0U));
    settle.unguarded = settle.isolated = clear.unguarded = clear.isolated = true;
    out.push_back(action_node(node_kind::sweep, std::move(settle)));
    out.push_back(action_node(node_kind::scalar, std::move(clear)));
  }

  ir& program_;
  action flip_;
  std::map<view_place, std::array<cell_id, 2>> views_;
};

void flip_in_loop(ir& program, const target& device, node& loop, bool nested, block& before, block& after) {
  std::vector<node> flips;
  for_each_node(loop, [&](const node& sweep) {
    if (sweep.kind != node_kind::sweep || !flipped_pair::is_fixed_flip(program, sweep.actions.front()) ||
        std::ranges::any_of(flips, [&](const node& known) {
          return known.actions.front().memory == sweep.actions.front().memory;
        }))
      return;
    if (flips.size() < most_pairs)
      flips.push_back(sweep);
    else
      add_note(program, sweep.statement, "moves data: its loop flips many other arrays");
  });
  for (const node& flip : flips) {
    flipped_pair pair(program, flip.actions.front());
    if (!any_action(loop, [&](const action& doer) { return pair.flips_these(doer); }))
      continue;
    std::optional<std::string> reason = pair.examine(loop);
    // The kernel that settles the arrays would keep the loops around it from being resident.
    if (!reason && nested && graph_time(flip, device) < 2 * conditional_pass_time)
      continue;
    if (reason)
      add_note(program, flip.statement,
               "moves data in " + describe(program, loop.statement) + ": " + *reason);
    else
      pair.rewrite(loop, before, after);
  }
}

void flip_in_block(ir& program, const target& device, block& nodes, bool nested) {
  rewrite_nodes(nodes, node_kind::loop, [&](node loop, block& out) {
    block after;
    flip_in_loop(program, device, loop, nested, out, after);
    out.push_back(std::move(loop));
    out.insert(out.end(), after.begin(), after.end());
  });
  for (node& current : nodes)
    for (block& body : current.bodies)
      flip_in_block(program, device, body, nested || current.kind == node_kind::loop);
}

} // namespace

void flip_pointers(ir& program, const target& device) {
  if (std::ranges::any_of(program.statements,
                          [](const statement& written) { return written.source->kind == syntax_kind::flip; }))
    flip_in_block(program, device, program.body, false);
}

} // namespace weft::detail
