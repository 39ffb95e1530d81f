#include "lowering/analysis/effects.hpp"
#include "lowering/analysis/kernel_size.hpp"
#include "lowering/analysis/queries.hpp"
#include "lowering/passes/passes.hpp"

#include <range/v3/algorithm/all_of.hpp>
#include <range/v3/algorithm/any_of.hpp>
#include <range/v3/algorithm/contains.hpp>
#include <range/v3/algorithm/rotate.hpp>
#include <range/v3/view/reverse.hpp>

#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace weft::detail {
namespace {

/// Past this, a longer loop saves nothing that can be measured.
constexpr std::size_t max_steps = 16;
/// Each thread keeps its running totals in registers.
constexpr std::size_t max_running_totals = 64;
/// A reduction looks back this many nodes for one to join. The sync that it spares is worth reading this many
/// bytes once more.
constexpr std::size_t max_hoisted_nodes = 32;
constexpr double sync_worth = 1 << 20;

std::size_t running_totals(const parallel_loop& loop) {
  std::size_t bytes = 0;
  for (const element_step& step : loop.steps)
    bytes += step.call.target.function->result.size;
  return bytes;
}

bool meet_in_other_elements(const effects& first, const effects& second) {
  return ranges::any_of(first.memory, [&](const memory_access& one) {
    return ranges::any_of(second.memory, [&](const memory_access& other) {
      return conflict(one, other) && !same_elements(one, other);
    });
  });
}

/// Which of the scalar nodes `between` two loops have to wait for the first, and so go behind both. It is
/// nothing if the second needs one of those.
std::optional<std::vector<bool>> choose_delayed(const effects& first, std::span<const node> between,
                                                const effects& second) {
  std::vector<effects> awaited{first};
  std::vector<bool> is_delayed;
  for (const node& scalar : between) {
    effects done = effects_of(scalar);
    is_delayed.push_back(
        !ranges::all_of(awaited, [&](const effects& earlier) { return independent(earlier, done); }));
    if (!is_delayed.back())
      continue;
    if (!independent(done, second) || awaited.size() > max_steps)
      return std::nullopt;
    awaited.push_back(std::move(done));
  }
  return is_delayed;
}

/// Why `next` cannot join `open`, with the scalar nodes `between` them moved out of the way.
std::optional<std::string_view> obstacle(const node& open, std::span<const node> between, const node& next) {
  const parallel_loop& first = *open.as<parallel_loop>();
  const parallel_loop& second = *next.as<parallel_loop>();
  if (open.shares != kernel_sharing::any || next.shares != kernel_sharing::any)
    return "one of them needs a kernel of its own";
  if (first.steps.front().call.tile || second.steps.front().call.tile)
    return "one of them works in tiles";
  const effects before = effects_of(open);
  const effects after = effects_of(next);
  if (before.opaque || after.opaque)
    return "one of them is opaque";
  if (ranges::any_of(between, [](const node& scalar) { return scalar.is<check_node>(); }))
    return "the run may fail between them";
  if (first.extent != second.extent)
    return is_constant(first.extent) && is_constant(second.extent)
               ? "their extents differ"
               : "their extents are not known to be equal";
  if (meet_in_other_elements(before, after))
    return "one writes elements that the other reaches from other positions, or through a pointer";
  if (ranges::any_of(after.reads, [&](register_id used) { return ranges::contains(before.writes, used); }))
    return "it needs the result of that reduction";
  if (!choose_delayed(before, between, after))
    return "scalar work between them has to wait for that step";
  if (first.steps.size() >= max_steps ||
      running_totals(first) + running_totals(second) > max_running_totals ||
      !(own_size(open) + own_size(next)).fits(usual_kernel))
    return "the loop is full";
  return std::nullopt;
}

void join(parallel_loop& open, parallel_loop next) {
  open.bounds = {.most = std::min(open.bounds.most, next.bounds.most),
                 .ample = std::min(open.bounds.ample, next.bounds.ample),
                 .likely = std::min(open.bounds.likely, next.bounds.likely)};
  open.steps.push_back(std::move(next.steps.front()));
}

/// Adds `next` to the loop at `open`, and returns where that then is.
std::size_t merge(body& out, std::size_t open, node next) {
  body between(std::make_move_iterator(out.begin() + static_cast<std::ptrdiff_t>(open) + 1),
               std::make_move_iterator(out.end()));
  node loop = std::move(out[open]);
  out.erase(out.begin() + static_cast<std::ptrdiff_t>(open), out.end());
  const std::vector<bool> is_delayed =
      choose_delayed(effects_of(loop), between, effects_of(next)).value_or(std::vector<bool>{});
  join(*loop.as<parallel_loop>(), std::move(*next.as<parallel_loop>()));
  body behind;
  for (std::size_t index = 0; index < between.size(); ++index)
    (is_delayed[index] ? behind : out).push_back(std::move(between[index]));
  const std::size_t place = out.size();
  out.push_back(std::move(loop));
  append(out, std::move(behind));
  return place;
}

/// The bytes that `next` moves and `open` does not.
double added_bytes(const node& open, const node& next) {
  const effects known = effects_of(open);
  double bytes = 0;
  for (const memory_access& used : effects_of(next).memory)
    if (!ranges::contains(known.memory, used.begin, &memory_access::begin))
      bytes += static_cast<double>(used.element_size);
  return bytes * static_cast<double>(next.as<parallel_loop>()->bounds.likely);
}

struct hoisting {
  /// The reduction to join, and the scalar nodes that have to go before it, from last to first.
  std::size_t partner = 0;
  std::vector<std::size_t> scalars;
};

/// The earliest reduction that `next`, another one, can move up to.
std::optional<hoisting> earliest_partner(const body& out, const node& next) {
  const effects own = effects_of(next);
  std::vector<effects> carried;
  hoisting so_far;
  std::optional<hoisting> found;
  for (so_far.partner = out.size(); so_far.partner > 0 && out.size() - so_far.partner < max_hoisted_nodes;) {
    const node& passed = out[--so_far.partner];
    if (!passed.is_scalar() && !passed.is<parallel_loop>())
      break;
    effects done = effects_of(passed);
    const bool scalars_pass =
        ranges::all_of(carried, [&](const effects& later) { return independent(done, later); });
    if (scalars_pass && reduces(passed) && !obstacle(passed, {}, next))
      found = so_far;
    if (scalars_pass && independent(done, own))
      continue;
    if (!passed.is_scalar())
      break;
    so_far.scalars.push_back(so_far.partner);
    carried.push_back(std::move(done));
  }
  return found;
}

void note_partner(ir& program, const node& open, const node& next, std::string_view obstacle) {
  // The stages of one step, and what resets a batch's private arrays, are nothing that an author can join.
  const statement_id partner = open.as<parallel_loop>()->steps.back().statement;
  if (partner == next.statement || program.statements[partner].source->kind == syntax_kind::batched)
    return;
  program.statements[next.statement].fusion_partner = partner;
  program.statements[next.statement].fusion_obstacle = obstacle;
}

/// Moves the reduction `next` up into one before the loop at `open`, so that they share their sync. Returns
/// whether it has, and keeps `open` at its loop.
bool hoist(ir& program, body& out, std::size_t& open, node& next, bool could_join_open) {
  const std::optional<hoisting> found = earliest_partner(out, next);
  if (!found || found->partner == open ||
      (could_join_open && added_bytes(out[found->partner], next) > added_bytes(out[open], next) + sync_worth))
    return false;
  note_partner(program, out[found->partner], next, "");
  join(*out[found->partner].as<parallel_loop>(), std::move(*next.as<parallel_loop>()));
  auto ahead = out.begin() + static_cast<std::ptrdiff_t>(found->partner);
  for (const std::size_t scalar : found->scalars | ranges::views::reverse) {
    const auto from = out.begin() + static_cast<std::ptrdiff_t>(scalar);
    ranges::rotate(ahead++, from, from + 1);
    open += scalar > open ? 1 : 0;
  }
  return true;
}

void fuse_in(ir& program, body& nodes) {
  // The last parallel loop, while only scalar nodes follow it.
  std::optional<std::size_t> open;
  rewrite_nodes(nodes, [&](node current, body& out) {
    if (current.is<parallel_loop>() && open) {
      const std::span<node> rest = std::span(out).subspan(*open);
      const auto reason = obstacle(rest.front(), rest.subspan(1), current);
      if (reduces(current) && hoist(program, out, *open, current, !reason))
        return;
      note_partner(program, rest.front(), current, reason.value_or(""));
      if (!reason) {
        open = merge(out, *open, std::move(current));
        return;
      }
    }
    if (!current.is_scalar())
      open = current.is<parallel_loop>() ? std::optional(out.size()) : std::nullopt;
    out.push_back(std::move(current));
  });
}

} // namespace

void fuse_loops(ir& program) {
  for_each_graph_body(program.nodes, [&](body& nodes) { fuse_in(program, nodes); });
}

} // namespace weft::detail
