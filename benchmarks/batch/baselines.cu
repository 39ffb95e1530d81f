#include "batch/problem.hpp"
#include "handwritten/enqueue.hpp"
#include "handwritten/sums.hpp"
#include "harness/trial.hpp"

namespace bench::batch {
namespace {

constexpr int grid_threads = 256;
constexpr int grid_share = side * side / grid_threads;

/// With one barrier, so neighbouring calls need different `parts`.
__device__ double sum_of_block(double value, double* parts) {
  value = warp_sum(value);
  if (threadIdx.x % 32 == 0)
    parts[threadIdx.x / 32] = value;
  __syncthreads();
  double total = 0;
  for (int warp = 0; warp < grid_threads / 32; ++warp)
    total += parts[warp];
  return total;
}

/// A block for each problem, with `p` in shared memory and all else in registers.
__global__ void __launch_bounds__(grid_threads)
    solve_grids(const double* right_sides, const double* shifts, double* solutions) {
  __shared__ double p[side * side]; // NOLINT(bugprone-dynamic-static-initializers): it has none.
  __shared__ double parts[2]
                         [grid_threads / 32]; // NOLINT(bugprone-dynamic-static-initializers): nor has this.
  const std::size_t first = std::size_t{blockIdx.x} * side * side;
  const double shift = shifts[blockIdx.x];
  double x[grid_share]{};
  double r[grid_share];
  double q[grid_share];
  const auto over_own = [](const auto& visit) {
    double total = 0;
#pragma unroll
    for (int k = 0; k < grid_share; ++k)
      total += visit(k, k * grid_threads + static_cast<int>(threadIdx.x));
    return total;
  };
  double rr = sum_of_block(over_own([&](int k, int i) {
                             p[i] = r[k] = right_sides[first + i];
                             return r[k] * r[k];
                           }),
                           parts[0]);
  const double goal = squared_tolerance * rr;
  for (int iteration = 0; rr > goal && iteration < most_iterations; ++iteration) {
    const double old = rr;
    const double alpha =
        rr / sum_of_block(over_own([&](int k, int i) { return (q[k] = grid_product(p, i, shift)) * p[i]; }),
                          parts[1]);
    rr = sum_of_block(over_own([&](int k, int i) {
                        x[k] += alpha * p[i];
                        r[k] -= alpha * q[k];
                        return r[k] * r[k];
                      }),
                      parts[0]);
    over_own([&, beta = rr / old](int k, int i) { return p[i] = r[k] + beta * p[i]; });
    __syncthreads();
  }
  over_own([&](int k, int i) { return solutions[first + i] = x[k]; });
}

/// A warp for each problem, with everything in registers.
__global__ void solve_chains(int count, const int* starts, const double* right_sides, const double* shifts,
                             double* solutions) {
  const auto number = static_cast<int>((blockIdx.x * blockDim.x + threadIdx.x) / 32);
  const auto lane = static_cast<int>(threadIdx.x % 32);
  if (number >= count)
    return;
  const int own = starts[number] + lane;
  const bool exists = own < starts[number + 1];
  const double diagonal = 2 + shifts[number];
  double x = 0;
  double r = exists ? right_sides[own] : 0;
  double p = r;
  double rr = warp_sum(r * r);
  const double goal = squared_tolerance * rr;
  for (int iteration = 0; rr > goal && iteration < most_iterations; ++iteration) {
    const double left = __shfl_up_sync(~0U, p, 1);
    const double right = __shfl_down_sync(~0U, p, 1);
    const double q = exists ? diagonal * p - (lane > 0 ? left : 0) - (lane < 31 ? right : 0) : 0;
    const double old = rr;
    const double alpha = rr / warp_sum(p * q);
    x += alpha * p;
    r -= alpha * q;
    rr = warp_sum(r * r);
    p = r + rr / old * p;
  }
  if (exists)
    solutions[own] = x;
}

} // namespace

void measure_hand_grids(trial& current, problem& solved) {
  current.measure("hand_best", solved, [&] {
    enqueue(current.stream(), {.blocks = solved.size, .threads = grid_threads}, solve_grids,
            solved.right_sides.data(), solved.shifts.data(), solved.state());
    solved.report_passes(1);
  });
}

void measure_hand_chains(trial& current, problem& solved) {
  current.measure("hand_best", solved, [&] {
    enqueue(current.stream(), covering(32 * solved.size, 64), solve_chains, solved.size, solved.starts.data(),
            solved.right_sides.data(), solved.shifts.data(), solved.state());
    solved.report_passes(1);
  });
}

} // namespace bench::batch
