#include "lowering/effects.hpp"
#include "lowering/kernel_needs.hpp"
#include "lowering/node_queries.hpp"
#include "lowering/passes/passes.hpp"

#include <range/v3/algorithm/all_of.hpp>
#include <range/v3/algorithm/any_of.hpp>
#include <range/v3/algorithm/contains.hpp>

#include <optional>
#include <span>
#include <string_view>

namespace weft::detail {
namespace {

/// Past this, a longer sweep saves nothing that can be measured.
constexpr std::size_t max_calls = 16;
/// Each thread of a fused sweep keeps its running totals in the frame.
constexpr std::size_t max_running_totals = 32;

std::size_t running_totals(const node& sweep) {
  std::size_t bytes = 0;
  for (const action& call : sweep.actions)
    bytes += call.operation->total_size;
  return bytes;
}

bool meets_other_elements(const action& first, const action& second) {
  return ranges::any_of(first.memory, [&](const memory_access& one) {
    return ranges::any_of(second.memory, [&](const memory_access& other) {
      return conflict(one, other) && !same_elements(one, other);
    });
  });
}

/// Why `next` cannot join `sweep`, with the scalar nodes `between` them moved ahead of both.
std::optional<std::string_view> obstacle(const ir& program, const node& sweep, std::span<const node> between,
                                         const node& next) {
  const auto either = [&](bool action::* quality) {
    return ranges::any_of(sweep.actions, quality) || ranges::any_of(next.actions, quality);
  };
  if (either(&action::barrier))
    return "one of them is a barrier, since it is opaque, declares no array or holds a raw pointer";
  if (either(&action::isolated))
    return "one of them needs a kernel of its own";
  if (either(&action::can_stop))
    return "one of them may fail";
  if (!same_extent(sweep.actions.front(), next.actions.front()))
    return "their extents are not known to be equal";
  if (ranges::any_of(sweep.actions,
                     [&](const action& call) { return meets_other_elements(call, next.actions.front()); }))
    return "one writes elements that the other reaches from other positions";
  const effects before = effects_of(sweep);
  if (ranges::any_of(effects_of(next).cells_read,
                     [&](cell_id used) { return ranges::contains(before.cells_written, used); }))
    return "it needs the result of that reduction";
  if (!ranges::all_of(between, [&](const node& scalar) { return independent(before, effects_of(scalar)); }))
    return "scalar work between them has to wait for that step";
  if (!(kernels_for_node(program, sweep) & kernels_for_node(program, next)).possible())
    return "they were erased to flows separately; join them with >> first, or co_await them in one file "
           "built without -rdc";
  if (sweep.actions.size() >= max_calls ||
      running_totals(sweep) + running_totals(next) > max_running_totals ||
      frame_bytes(program, sweep) + frame_bytes(program, next) > frame_budget)
    return "the sweep is full";
  return std::nullopt;
}

void fuse_block(ir& program, block& nodes) {
  auto kept = nodes.begin();
  // The last sweep before `kept`, while only scalar nodes follow it, or else the end.
  auto open = nodes.end();
  for (node& current : nodes) {
    if (current.kind == node_kind::sweep && open != nodes.end()) {
      const block::iterator sweep = open;
      const auto reason = obstacle(program, *sweep, {sweep + 1, kept}, current);
      program.statements[current.statement].fusion_partner = sweep->actions.back().statement;
      program.statements[current.statement].fusion_obstacle = reason.value_or("");
      if (!reason) {
        sweep->actions.push_back(std::move(current.actions.front()));
        open = std::rotate(sweep, sweep + 1, kept);
        continue;
      }
    }
    if (current.kind == node_kind::sweep)
      open = kept;
    else if (current.kind != node_kind::scalar)
      open = nodes.end();
    std::swap(*kept++, current);
  }
  nodes.erase(kept, nodes.end());
}

} // namespace

void fuse_sweeps(ir& program) {
  for_each_graph_block(program.body, [&](block& nodes) { fuse_block(program, nodes); });
}

} // namespace weft::detail
