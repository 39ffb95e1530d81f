#include "lowering/analysis/teams.hpp"

#include "lowering/analysis/kernel_size.hpp"
#include "lowering/analysis/queries.hpp"
#include "lowering/snippets/snippet.hpp"

#include <weft/dsl/function/own_kernel.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace weft::detail {
namespace {

/// A parallel loop of this many elements for each thread is done sooner by one block than its blocks can
/// meet.
constexpr int one_block_depth = 2 * batch_depth;
constexpr index_t most_waves = 64;
/// What a function may need where a thread has 64 registers and where it has 80. The count from its PTX is
/// on the high side, and a few spills cost less than half the threads do.
constexpr int registers_in_full_block = 80;
constexpr int registers_in_three_quarters = 100;
/// A tile of several warps takes one of a block's 16 barriers, and the kernel's own syncs take another.
constexpr std::size_t most_tile_barriers = 15;

index_t elements_of(const body& content) {
  return std::clamp(most_elements(content), index_t{1}, index_t{1} << 48);
}

team_shape team_of(team_kind kind, index_t blocks, index_t threads) {
  return {.kind = blocks == 1 ? team_kind::one_block : kind,
          .blocks = static_cast<int>(blocks),
          .threads = static_cast<int>(threads)};
}

/// One block for each multiprocessor at most, with as few threads as keep each one's share to a batch. They
/// are a multiple of `granule`.
team_shape one_wave(team_kind kind, index_t blocks, index_t elements, index_t most_threads, bool light,
                    const target& device, int granule = warp_width) {
  const index_t share = divide_up(elements, blocks);
  index_t depth = 1;
  while (light && depth < batch_depth && share > depth * device.block_threads / 2)
    depth *= 2;
  const index_t rounds = divide_up(share, most_threads * depth);
  // Blocks of a few warps would only add to the arrivals at each sync.
  const index_t fewest_threads = std::min<index_t>(elements, device.block_threads / 4);
  const index_t threads =
      divide_up(std::max(divide_up(share, rounds * depth), fewest_threads), granule) * granule;
  return team_of(kind, divide_up(divide_up(elements, threads * depth), rounds), threads);
}

/// The threads of as many tiles as a block has barriers and shared memory for.
std::size_t most_threads_for(const tile_needs& tile, const target& device) {
  const std::size_t fitting = shared_for_steps(device) / std::max<std::size_t>(tile.shared_bytes, 1);
  return static_cast<std::size_t>(tile.threads) *
         (tile.threads > warp_width ? std::min(fitting, most_tile_barriers) : fitting);
}

/// As many as still leave each the registers that the functions need.
int most_threads_for(const parallel_loop& loop, const target& device) {
  int totals = 0;
  int longest = 0;
  for (const element_step& step : loop.steps) {
    totals += static_cast<int>(step.call.target.function->result.size / 4);
    longest = std::max(longest, step.call.target.code != nullptr ? step.call.target.code->registers : 0);
  }
  auto threads = static_cast<std::size_t>(device.most_block_threads);
  if (longest + totals > registers_in_full_block)
    threads = longest + totals <= registers_in_three_quarters ? threads / 4 * 3 : 0;
  if (const std::optional<tile_needs>& tile = loop.steps.front().call.tile)
    threads = std::min(threads, most_threads_for(*tile, device));
  return std::max(static_cast<int>(threads), device.block_threads);
}

int most_resident_threads(const body& content, const target& device) {
  int threads = device.most_block_threads;
  if (is_light(content))
    return threads;
  for_each_node(content, [&](const node& inner) {
    if (const auto* const loop = inner.as<parallel_loop>())
      threads = std::min(threads, most_threads_for(*loop, device));
    // Large scalars leave little shared memory for the totals of more warps.
    if (own_size(inner).shared_bytes != 0)
      threads = device.block_threads;
  });
  return threads;
}

/// Those of the parallel loop that has the most instructions to run.
index_t elements_of_longest(const body& content) {
  double most_work = 0;
  index_t elements = 1;
  for_each_node(content, [&](const node& inner) {
    const auto* const loop = inner.as<parallel_loop>();
    if (loop == nullptr)
      return;
    const double work = static_cast<double>(loop->bounds.likely) * instructions_per_element(*loop);
    if (work > most_work) {
      most_work = work;
      elements = loop->bounds.most;
    }
  });
  return std::clamp(elements, index_t{1}, elements_of(content));
}

} // namespace

team_shape resident_team(const body& content, team_kind kind, int blocks, const target& device) {
  const int granule = std::max(widest_tile(content), warp_width);
  const int most_threads = most_resident_threads(content, device) / granule * granule;
  if (blocks == 1)
    return one_wave(kind, 1, elements_of(content), most_threads, is_light(content), device, granule);
  // Every thread has as many elements as any other in the step where that matters most.
  const team_shape team =
      one_wave(kind, blocks, elements_of_longest(content), most_threads, false, device, granule);
  const team_shape widest =
      one_wave(kind, blocks, elements_of(content), most_threads, false, device, granule);
  return 2 * team.stride() > widest.stride() ? team : widest;
}

team_shape spread_team(const ir& program, const body& content, region_form form, const target& device) {
  const index_t elements = elements_of(content);
  const bool precompiled = form == region_form::precompiled;
  // Every thread of such a kernel would call the function.
  if (precompiled && !holds<parallel_loop>(content))
    return {.threads = 1};
  const bool light = precompiled || is_light(content);
  const bool has_tail = content.back().is_scalar() || reduces(content.back());
  const index_t threads =
      precompiled ? std::min(own_kernel_threads, device.block_threads) : device.block_threads;
  const bool alone = has_tail && elements <= threads * one_block_depth;
  if (!precompiled && (alone || elements <= device.multiprocessors * threads * batch_depth))
    return one_wave(team_kind::spread, alone ? 1 : device.multiprocessors, elements, threads, light, device);

  // A precompiled kernel's registers are not known here, so it gets enough blocks for any occupancy.
  const index_t at_once = precompiled ? std::max<index_t>(device.multiprocessor_threads / threads, 1) : 2;
  const index_t wave = device.multiprocessors * at_once;
  const auto* const loop = content.back().as<parallel_loop>();
  const bool is_fixed = loop != nullptr && is_constant(loop->extent);
  // Some multiprocessors reach memory faster than others, and with several waves they take more of the
  // blocks. That gains less than it costs so many to meet. Urgent work gets room only as blocks end.
  const bool is_single =
      loop != nullptr && (loop->steps.front().call.in_place || (program.has_priorities && !loop->vectorised));
  const index_t depth = elements > device.multiprocessors * threads && !is_single ? batch_depth : 1;
  const index_t batches = !program.has_priorities && (has_tail || !precompiled) ? 8 : 1;
  const index_t full_waves = elements / (wave * threads * depth * batches);
  const index_t allowed = program.has_priorities || (is_fixed && !has_tail) ? most_waves : 1;
  const index_t waves = std::clamp(full_waves, index_t{1}, allowed);
  team_shape team = team_of(
      team_kind::spread, alone ? 1 : std::min(divide_up(elements, threads * depth), wave * waves), threads);
  team.blocks_per_multiprocessor = light && !precompiled ? 2 : 1;
  return team;
}

std::string describe_team(const team_shape& team) {
  if (team.copies != 0 && team.threads <= warp_width)
    return team.threads == 1 ? "one thread" : "one warp";
  if (team.kind == team_kind::one_block)
    return fmt::format("one block of {} threads", team.threads);
  return fmt::format("a {} of {} blocks of {} threads", team.kind == team_kind::cluster ? "cluster" : "grid",
                     team.blocks, team.threads);
}

} // namespace weft::detail
