#include "handwritten/enqueue.hpp"
#include "handwritten/kernel.hpp"
#include "handwritten/sums.hpp"
#include "programs/pagerank/problem.hpp"

namespace bench::pagerank {
namespace {

struct sweep_totals {
  double stranded;
  double change;
};

__global__ void share_ranks(int count, const double* ranks, const int* degrees, double* shares,
                            sweep_totals* totals) {
  double stranded = 0;
  for_each_index(count, [&](int i) {
    shares[i] = degrees[i] != 0 ? ranks[i] / degrees[i] : 0;
    stranded += degrees[i] != 0 ? 0 : ranks[i];
  });
  add_to_total(&totals->stranded, stranded);
}

/// A thread for each edge, and one atomic for each run of a warp's edges that have one target.
__global__ void collect_shares(int edges, const int* sources, const int* targets, const double* shares,
                               double* received) {
  const auto edge = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const int lane = edge % 32;
  const int target = edge < edges ? targets[edge] : -1;
  double total = edge < edges ? shares[sources[edge]] : 0;
  for (int distance = 1; distance < 32; distance *= 2) {
    const double further = __shfl_down_sync(~0U, total, distance);
    const bool is_alike = __shfl_down_sync(~0U, target, distance) == target;
    total += is_alike && lane + distance < 32 ? further : 0;
  }
  if (const int previous = __shfl_up_sync(~0U, target, 1); target >= 0 && (lane == 0 || previous != target))
    atomicAdd(&received[target], total);
}

/// It also clears what was received.
__global__ void update_ranks(int count, double* ranks, double* received, sweep_totals* totals) {
  const double base = (1 - damping + damping * totals->stranded) / count;
  double change = 0;
  for_each_index(count, [&](int i) {
    const double rank = base + damping * received[i];
    change += fabs(rank - ranks[i]);
    ranks[i] = rank;
    received[i] = 0;
  });
  add_to_total(&totals->change, change);
}

} // namespace

void measure_captured(trial& current, problem& solved) {
  constexpr int passes = 4;
  cudaStream_t stream = current.stream();
  const auto edges = static_cast<int>(solved.sources.size());
  const device_array<double> shares(solved.size);
  const device_array<double> received(solved.size);
  const device_array<sweep_totals> totals(passes);
  received.clear();
  const action some = captured(stream, [&] {
    totals.clear(stream);
    for (int pass = 0; pass < passes; ++pass) {
      enqueue(stream, covering(solved.size), share_ranks, solved.size, solved.state(), solved.degrees.data(),
              shares.data(), totals.data() + pass);
      enqueue(stream, covering(edges), collect_shares, edges, solved.sources.data(), solved.targets.data(),
              shares.data(), received.data());
      enqueue(stream, covering(solved.size), update_ranks, solved.size, solved.state(), received.data(),
              totals.data() + pass);
    }
  });
  const auto solve =
      until_small(stream, some, passes, &totals.data()[passes - 1].change, tolerance, most_passes);
  current.measure("hand_captured", solved, [&] { solved.report_passes(solve()); });
}

} // namespace bench::pagerank
