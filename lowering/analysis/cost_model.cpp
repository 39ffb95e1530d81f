#include "lowering/analysis/cost_model.hpp"

#include "lowering/analysis/kernel_size.hpp"
#include "lowering/analysis/queries.hpp"
#include "lowering/analysis/races.hpp"
#include "lowering/analysis/teams.hpp"
#include "lowering/snippets/snippet.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace weft::detail {
namespace {

/// The wait for one round of loads that hit the second-level cache.
constexpr double load_time = 0.28;
constexpr double scalar_time = 0.02;
/// What one multiprocessor draws from that cache, in bytes a microsecond.
constexpr double multiprocessor_bandwidth = 65'000;

/// The instructions of single threads that it runs in a microsecond: 128 lanes at about 1.6 GHz.
constexpr double multiprocessor_speed = 200'000;

double sync_time(team_kind kind) {
  if (kind == team_kind::one_block)
    return 0.05;
  return kind == team_kind::cluster ? 1.3 : 1.05;
}

/// The size of the largest whole array that the function of `step` may loop through, of those that `compile`
/// knows. It is 0 if no load is in a loop.
index_t most_looped_elements(const element_step& step) {
  const function_call& call = step.call;
  if (step.trips > 1 || call.tile || call.target.code == nullptr || !call.target.code->seen.loads_in_loop)
    return 0;
  index_t largest = 0;
  for (std::size_t index = 0; index < call.arguments.size(); ++index)
    if (const auto* const array = call.arguments[index].as<operation_expr>();
        call.target.function->parameters[index].kind == parameter_kind::array && array != nullptr &&
        array->code == operation::pack)
      largest = std::max(largest, known_index(array->operands.back()).value_or(0));
  return largest;
}

/// How many neighbouring elements of a whole array each call of a user's function goes through. PTX does not
/// tell how often a loop turns, so calls that loop are taken to divide the array among them, as the rows of a
/// sparse matrix do.
double run_length(const parallel_loop& loop, const memory_access& used, index_t most_looped) {
  // A search looks at few of the elements of a large table.
  constexpr double longest_run = 64;
  if (used.elements || used.element_size == 0 || !is_constant(loop.extent) || loop.bounds.most == 0)
    return 1;
  // The access of a slice at an offset that the device decides covers all that it is cut from.
  const index_t size =
      std::min(static_cast<index_t>((used.end - used.begin) / used.element_size), most_looped);
  return std::clamp(static_cast<double>(size) / static_cast<double>(loop.bounds.most), 1.0, longest_run);
}

/// What a run of `bytes` costs the cache. The longer the runs, the more lines each load of a warp touches.
double bytes_of_run(double bytes) {
  constexpr double sector = 32;
  constexpr double sectors_in_line = 4;
  return bytes * std::clamp(bytes / sector, 1.0, sectors_in_line);
}

double loop_time(const parallel_loop& loop, const target& device, int blocks) {
  const auto elements = static_cast<double>(std::min(loop.bounds.likely, index_t{1} << 40));
  double bytes = 0;
  const double instructions = elements * instructions_per_element(loop);
  double waits = 1;
  for (const element_step& step : loop.steps) {
    waits = std::max(waits, static_cast<double>(turns_of(step)));
    const index_t most_looped = most_looped_elements(step);
    for (const memory_access& used : step.call.memory) {
      const double run = run_length(loop, used, most_looped);
      const auto size = static_cast<double>(used.element_size);
      const auto trips = static_cast<double>(used.elements ? 1 : step.trips);
      bytes += elements * (run > 1 ? bytes_of_run(run * size) : trips * size);
      // The loop is unrolled, and what it loads tends to be the index of another load.
      waits = std::max(waits, 2 * run / batch_depth);
    }
  }
  const int multiprocessors = std::min(blocks, device.multiprocessors);
  const double rounds =
      waits * std::ceil(elements / multiprocessors / (double{batch_depth} * device.block_threads));
  // A tile tends to have loops too, and to take too long for a few multiprocessors to do them in turn.
  const std::optional<tile_needs>& tile = loop.steps.front().call.tile;
  const double of_tiles =
      tile ? std::ceil(elements / tile->threads / multiprocessors) * kernel_boundary_time : 0;
  return std::max(
      {rounds * load_time, of_tiles, instructions / (multiprocessors * multiprocessor_speed),
       bytes / std::min(multiprocessors * multiprocessor_bandwidth, device.bytes_per_microsecond)});
}

double scalar_node_time(const node& one) {
  return one.is<load_node, relay_node, once_node>() ? load_time : scalar_time;
}

/// Of a construct whose bodies together take `sum`, with the costs of an iteration and a branch.
double construct_time(const node& root, double sum, double iteration, double branch) {
  if (const auto* const loop = root.as<loop_node>())
    return loop->awaits_host
               ? iteration
               : static_cast<double>(std::min(assumed_iterations, loop->most_iterations)) * (sum + iteration);
  if (root.is<batch_node>())
    return static_cast<double>(assumed_iterations) * sum;
  return root.is<branch_node>() ? branch + sum / static_cast<double>(bodies_of(root).size()) : sum;
}

/// Adds up `leaf` over the nodes of `root` that are no constructs.
template <class Leaf>
double total_time(const node& root, const Leaf& leaf, double iteration, double branch) {
  if (!root.is_construct())
    return leaf(root);
  double sum = 0;
  for (const body& nodes : bodies_of(root))
    for (const node& inner : nodes)
      sum += total_time(inner, leaf, iteration, branch);
  return construct_time(root, sum, iteration, branch);
}

constexpr double graph_iteration_time = conditional_iteration_time + kernel_boundary_time;
constexpr double graph_branch_time = conditional_branch_time + kernel_boundary_time;

} // namespace

double resident_time(const node& root, const target& device, team_kind kind, int blocks) {
  const bool is_free = runs_freely(root);
  // What the leader writes between two parallel loops shares one sync.
  bool has_written = false;
  const auto leaf = [&](const node& inner) {
    if (const auto* const loop = inner.as<parallel_loop>()) {
      has_written = false;
      return loop_time(*loop, device, blocks) + sync_time(is_free ? team_kind::one_block : kind);
    }
    const bool syncs = inner.is<store_node, relay_node, once_node>() && !std::exchange(has_written, true);
    has_written = has_written && !inner.is<load_node>();
    return scalar_node_time(inner) + (syncs ? sync_time(kind) : 0);
  };
  // Even blocks that run freely sync after the first iteration, twice, and at the end.
  return total_time(root, leaf, scalar_time, scalar_time) + (is_free ? 3 * sync_time(kind) : 0);
}

double graph_time(const node& root, const target& device) {
  const auto leaf = [&](const node& inner) {
    const auto* const loop = inner.as<parallel_loop>();
    if (loop == nullptr)
      return inner.is_native() ? kernel_boundary_time : scalar_node_time(inner);
    // The last block finishes a reduction, which costs about what a sync does.
    return kernel_boundary_time + load_time + loop_time(*loop, device, device.multiprocessors) +
           (reduces(inner) ? sync_time(team_kind::grid) : 0);
  };
  return total_time(root, leaf, graph_iteration_time, graph_branch_time);
}

double phased_time(const node& root, const target& device) {
  if (!root.is_construct())
    return graph_time(root, device);
  double sum = 0;
  for (const body& nodes : bodies_of(root)) {
    // The least time so far, and the least if that ends in a block's kernel that can go on.
    double best = 0;
    double in_block = kernel_boundary_time;
    for (const node& inner : nodes) {
      in_block = std::min(in_block, best + kernel_boundary_time) +
                 resident_time(inner, device, team_kind::one_block, 1);
      best = std::min(best + phased_time(inner, device), in_block);
    }
    sum += best;
  }
  return construct_time(root, sum, graph_iteration_time, graph_branch_time);
}

} // namespace weft::detail
