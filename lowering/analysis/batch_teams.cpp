#include "lowering/analysis/batch_teams.hpp"

#include "lowering/analysis/kernel_size.hpp"
#include "lowering/analysis/queries.hpp"
#include "lowering/analysis/teams.hpp"

#include <algorithm>

namespace weft::detail {
namespace {

/// This many elements can be in one thread's registers.
constexpr index_t most_thread_elements = 8;
constexpr index_t warp_elements = index_t{batch_depth} * warp_width;
/// What a multiprocessor holds on every GPU.
constexpr int most_blocks_at_once = 16;

/// Calls `visit(loop, trips)`.
template <class Visit>
void for_each_parallel_loop(const body& work, const Visit& visit) {
  for_each_node(work, [&](const node& inner) {
    if (const auto* const loop = inner.as<parallel_loop>())
      for (const element_step& step : loop->steps)
        visit(*loop, step.trips);
  });
}

/// A slice at device scalars can be as long as the array of all problems, which says little.
index_t problem_size(const body& work) {
  const index_t fixed = longest_fixed_step(work);
  const index_t guess = std::max<index_t>(fixed, warp_elements * (fixed == 0 ? 4 : 1));
  index_t size = fixed;
  for_each_parallel_loop(work, [&](const parallel_loop& loop, index_t /*trips*/) {
    size = std::max(size, std::min(loop.bounds.ample, guess));
  });
  return size;
}

/// Whether it has a warp intrinsic, or a large scalar, which is in a block's shared memory.
bool needs_block(const ir& program, const node& batch) {
  bool needs = size_of(batch).shared_bytes != 0;
  for_each_node(batch, [&](const node& inner) {
    visit_operands(
        inner, {.writes = [&](register_id set) { needs = needs || is_large(program.registers[set].type); },
                .calls = [&](const function_call& call,
                             statement_id /*owner*/) { needs = needs || call.minds_lanes; }});
  });
  return needs;
}

} // namespace

index_t most_team_elements(const target& device) {
  return index_t{1} << (device.cluster_blocks > 1 ? 18 : 16);
}

index_t longest_fixed_step(const body& work) {
  index_t longest = 0;
  for_each_parallel_loop(work, [&](const parallel_loop& loop, index_t trips) {
    longest = std::max(longest, known_index(loop.extent).value_or(0) * trips);
  });
  return longest;
}

team_shape batch_team(const ir& program, const node& batch, const target& device) {
  const batch_node& problems = *batch.as<batch_node>();
  const index_t size = problem_size(problems.work);
  // Every warp repeats the scalar work and the reductions, so a team has as few as can keep its elements.
  const index_t share = is_light(problems.work) ? most_thread_elements : batch_depth;
  team_shape team{.threads = 1, .copies = 1};
  if (size > most_thread_elements || needs_block(program, batch))
    team.threads = static_cast<int>(std::clamp<index_t>(divide_up(size, share * warp_width) * warp_width,
                                                        warp_width, device.block_threads));
  team.threads = static_cast<int>(
      round_up(static_cast<std::size_t>(team.threads), static_cast<std::size_t>(widest_tile(problems.work))));
  // A cluster's sync costs more than a block saves by it, until the threads' elements no longer fit their
  // registers.
  if (const index_t of_block = most_thread_elements * device.block_threads;
      size > 2 * of_block && device.cluster_blocks > 1) {
    team.kind = team_kind::cluster;
    team.blocks = static_cast<int>(std::min<index_t>(divide_up(size, of_block), device.cluster_blocks));
  }
  const auto at_once = [&](int threads) { return std::max(threads / team.block_threads(), 1); };
  team.blocks_per_multiprocessor = std::min(at_once(device.block_threads), most_blocks_at_once);
  // Every team takes a ticket and departs, which many single threads would queue for.
  const int wanted = team.threads == 1
                         ? at_once(device.block_threads)
                         : std::min(at_once(device.multiprocessor_threads), 2 * most_blocks_at_once);
  const index_t needed = divide_up(std::max<index_t>(most_problems(problems), 1), team.teams_in_block());
  team.copies = static_cast<int>(std::min<index_t>(
                    needed, divide_up(index_t{wanted} * device.multiprocessors, team.blocks))) *
                team.teams_in_block();
  return team;
}

} // namespace weft::detail
