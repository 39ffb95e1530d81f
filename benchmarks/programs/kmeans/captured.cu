#include "handwritten/enqueue.hpp"
#include "handwritten/kernel.hpp"
#include "programs/kmeans/problem.hpp"

namespace bench::kmeans {
namespace {

struct totals {
  float sums[all_sums];
  int moving;
  /// In the latest whole pass.
  int moved;
};

__global__ void classify_points(int count, const point* points, const point* centres, int* labels,
                                totals* total) {
  __shared__ stage staged; // NOLINT(bugprone-dynamic-static-initializers): it has none.
  const auto t = static_cast<int>(threadIdx.x);
  if (t < clusters)
    staged.centres[t] = centres[t];
  for (int j = t; j < all_sums; j += 256)
    staged.sums[j] = 0;
  __syncthreads();
  int moved = 0;
  if (const int i = static_cast<int>(blockIdx.x) * 256 + t; i < count) {
    const point p = points[i];
    const int k = nearest(p, staged.centres);
    moved = k != labels[i] ? 1 : 0;
    labels[i] = k;
    for (int d = 0; d < dimensions; ++d)
      atomicAdd(&staged.sums[k * sums_each + d], p.x[d]);
    atomicAdd(&staged.sums[k * sums_each + dimensions], 1.0F);
  }
  moved = __syncthreads_count(moved);
  if (t == 0 && moved != 0)
    atomicAdd(&total->moving, moved);
  for (int j = t; j < all_sums; j += 256)
    atomicAdd(&total->sums[j], staged.sums[j]);
}

/// One block, with a thread for each coordinate. It also clears the totals.
__global__ void move_centres(point* centres, totals* total) {
  const std::size_t k = threadIdx.x / dimensions;
  const std::size_t d = threadIdx.x % dimensions;
  float* const sums = &total->sums[k * sums_each];
  if (sums[dimensions] > 0)
    centres[k].x[d] = sums[d] / sums[dimensions];
  __syncthreads();
  sums[d] = 0;
  if (d == 0)
    sums[dimensions] = 0;
  if (threadIdx.x == 0) {
    total->moved = total->moving;
    total->moving = 0;
  }
}

} // namespace

void measure_captured(trial& current, problem& solved) {
  constexpr int passes = 4;
  cudaStream_t stream = current.stream();
  const device_array<int> labels(solved.size);
  const device_array<totals> total(1);
  total.clear();
  const action some = captured(stream, [&] {
    for (int pass = 0; pass < passes; ++pass) {
      enqueue(stream, covering(solved.size), classify_points, solved.size, solved.points.data(),
              solved.state(), labels.data(), total.data());
      enqueue(stream, {.threads = clusters * dimensions}, move_centres, solved.state(), total.data());
    }
  });
  const auto solve = until_small(stream, some, passes, &total.data()->moved, 0, most_passes);
  current.measure("hand_captured", solved, [&] {
    check_cuda(cudaMemsetAsync(labels.data(), 0xFF, labels.size() * sizeof(int), stream));
    solved.report_passes(solve());
  });
}

} // namespace bench::kmeans
