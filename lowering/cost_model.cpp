#include "lowering/cost_model.hpp"

#include "lowering/kernel_needs.hpp"
#include "lowering/node_queries.hpp"
#include "lowering/races.hpp"

#include <algorithm>
#include <cmath>

namespace weft::detail {
namespace {

/// The wait for one round of loads that hit the second-level cache.
constexpr double load_time = 0.28;
constexpr double scalar_time = 0.1;
/// What one multiprocessor draws from that cache, in bytes a microsecond.
constexpr double multiprocessor_bandwidth = 65'000;

double barrier_time(team_kind kind) {
  if (kind == team_kind::one_block)
    return 0.05;
  // A grid's barrier is the longer, but other work overlaps it.
  return kind == team_kind::cluster ? 1.3 : 1.05;
}

index_t divide_up(index_t count, index_t part) { return count / part + (count % part != 0 ? 1 : 0); }

double sweep_time(const node& sweep, const target& device, int blocks) {
  const auto elements =
      static_cast<double>(std::min(sweep.actions.front().likely_elements, index_t{1} << 40));
  double bytes = 0;
  for (const action& call : sweep.actions)
    for (const memory_access& used : call.memory)
      bytes += elements * static_cast<double>(used.element_size);
  const int multiprocessors = std::min(blocks, device.multiprocessors);
  const double share = elements / multiprocessors;
  // Threads without a whole batch take their elements one by one.
  const bool ragged = 2 * share > device.block_threads &&
                      sweep.actions.front().likely_elements % (index_t{batch_depth} * warp_width) != 0;
  const double rounds = std::ceil(share / (double{batch_depth} * device.block_threads)) + (ragged ? 1 : 0);
  return std::max(rounds * load_time * static_cast<double>(sweep.actions.size()),
                  bytes / std::min(multiprocessors * multiprocessor_bandwidth, device.bytes_per_microsecond));
}

/// Adds up `leaf` over the scalars and sweeps of `root`, with the costs of a pass and of a branch.
template <class Leaf>
double total_time(const node& root, const Leaf& leaf, double pass, double branch) {
  if (root.bodies.empty())
    return leaf(root);
  double sum = 0;
  for (const block& body : root.bodies)
    for (const node& inner : body)
      sum += total_time(inner, leaf, pass, branch);
  if (root.kind == node_kind::loop)
    return static_cast<double>(std::min(assumed_passes, root.most_passes)) * (sum + pass);
  return root.kind == node_kind::branch ? branch + sum / static_cast<double>(root.bodies.size()) : sum;
}

} // namespace

double resident_time(const node& root, const target& device, team_kind kind, int blocks) {
  const bool is_paced = runs_freely(root);
  const auto leaf = [&](const node& inner) {
    if (inner.kind == node_kind::sweep)
      return sweep_time(inner, device, blocks) + barrier_time(is_paced ? team_kind::one_block : kind);
    const action& only = inner.actions.front();
    return scalar_time + (only.leader_only && only.code != opcode::poll ? barrier_time(kind) : 0);
  };
  // Even blocks that run freely meet after the first pass, twice, and at the end.
  return total_time(root, leaf, scalar_time, scalar_time) + (is_paced ? 3 * barrier_time(kind) : 0);
}

double graph_time(const node& root, const target& device) {
  const auto leaf = [&](const node& inner) {
    if (inner.kind == node_kind::scalar)
      return scalar_time;
    if (inner.kind == node_kind::native)
      return kernel_boundary_time;
    // The last block finishes a reduction, which costs about what a barrier does.
    return kernel_boundary_time + load_time + sweep_time(inner, device, device.multiprocessors) +
           (reduces(inner) ? barrier_time(team_kind::grid) : 0);
  };
  return total_time(root, leaf, conditional_pass_time + kernel_boundary_time,
                    conditional_branch_time + kernel_boundary_time);
}

team_shape shape_team(team_kind kind, int blocks, index_t elements, const target& device) {
  elements = std::clamp(elements, index_t{1}, index_t{1} << 48);
  const index_t most_threads = device.block_threads;
  // More than one block on a multiprocessor pays only once each has full batches.
  const index_t spread_over = std::min(blocks, device.multiprocessors);
  const index_t used = elements > spread_over * most_threads * batch_depth ? blocks : spread_over;
  const index_t share = divide_up(elements, used);
  const index_t depth = share > most_threads / 2 ? batch_depth : 1;
  const index_t rounds = divide_up(share, most_threads * depth);
  // Blocks of a few warps would only add to the arrivals at each barrier.
  const index_t fewest_threads = std::min(elements, most_threads / 4);
  const index_t threads =
      divide_up(std::max(divide_up(share, rounds * depth), fewest_threads), warp_width) * warp_width;
  const index_t needed = divide_up(divide_up(elements, threads * depth), rounds);
  return {.kind = needed == 1 ? team_kind::one_block : kind,
          .blocks = static_cast<int>(needed),
          .threads = static_cast<int>(threads)};
}

int device_capacity(const ir& program, const block& content, const kernel_description& kernel,
                    const target& device) {
  std::size_t frame = sizeof(frame_header) + 1024;
  std::size_t scratch = 0;
  for (const node& inner : content)
    frame += frame_bytes(program, inner);
  for_each_node(content, [&](const node& sweep) {
    scratch = std::max(scratch, reduction_scratch(sweep, device.block_threads));
  });
  return device.multiprocessors *
         device.limits(kernel, device.block_threads, std::min(frame + scratch, max_frame_size))
             .blocks_per_multiprocessor;
}

} // namespace weft::detail
