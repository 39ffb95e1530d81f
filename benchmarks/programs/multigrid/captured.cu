#include "handwritten/enqueue.hpp"
#include "handwritten/kernel.hpp"
#include "handwritten/sums.hpp"
#include "programs/multigrid/problem.hpp"

namespace bench::multigrid {
namespace {

/// A thread for each point, in blocks of 8 rows of 32.
template <class Work>
__device__ __forceinline__ void for_own_point(int side, const Work& work) {
  const auto column = static_cast<int>(blockIdx.x * 32 + threadIdx.x);
  const auto row = static_cast<int>(blockIdx.y * 8 + threadIdx.y);
  if (row < side && column < side)
    work(row * side + column, row, column);
}

template <class... Parameters>
void over_points(cudaStream_t stream, void (*kernel)(int, Parameters...), int side,
                 std::type_identity_t<Parameters>... arguments) {
  kernel<<<dim3((side + 31) / 32, (side + 7) / 8), dim3(32, 8), 0, stream>>>(side, arguments...);
  check_cuda(cudaGetLastError());
}

__global__ void smooth_points(int g, const double* u, const double* f, double* t) {
  for_own_point(g, [&](int i, int r, int c) { t[i] = u[i] + 0.2 * defect(u, f[i], g, r, c); });
}

__global__ void find_defect(int g, const double* u, const double* f, double* t) {
  for_own_point(g, [&](int i, int r, int c) { t[i] = defect(u, f[i], g, r, c); });
}

/// It also starts the correction, which on the coarsest grid is exact.
__global__ void go_down(int g, const double* t, double* d, double* e) {
  for_own_point(g, [&](int i, int r, int c) {
    d[i] = restricted(t, 2 * g + 1, r, c);
    e[i] = g == 1 ? d[i] / 4 : 0;
  });
}

__global__ void go_up(int g, const double* e, double* u) {
  for_own_point(g, [&](int i, int r, int c) { u[i] += interpolated(e, g / 2, r, c); });
}

/// A block for each row.
__global__ void add_up_defect(int g, const double* u, const double* f, double* rr) {
  const auto r = static_cast<int>(blockIdx.x);
  double part = 0;
  for (auto c = static_cast<int>(threadIdx.x); c < g; c += static_cast<int>(blockDim.x)) {
    const double d = defect(u, f[r * g + c], g, r, c);
    part += d * d;
  }
  add_to_total(rr, part);
}

void enqueue_cycle(cudaStream_t stream, int g, double* u, const double* f, double* room) {
  if (g == 1)
    return;
  const int h = g / 2;
  double* const t = room;
  double* const e = t + cells_of(g);
  double* const d = e + cells_of(h);
  const auto smooth_twice = [&] {
    over_points(stream, smooth_points, g, u, f, t);
    over_points(stream, smooth_points, g, t, f, u);
  };
  smooth_twice();
  over_points(stream, find_defect, g, u, f, t);
  over_points(stream, go_down, h, t, d, e);
  enqueue_cycle(stream, h, e, d, d + cells_of(h));
  over_points(stream, go_up, g, e, u);
  smooth_twice();
}

} // namespace

void measure_captured(trial& current, problem& solved) {
  cudaStream_t stream = current.stream();
  const device_array<double> room(3 * solved.right_side.size());
  const device_array<double> rr(1);
  const action cycle = captured(stream, [&] {
    enqueue_cycle(stream, solved.size, solved.state(), solved.right_side.data(), room.data());
    rr.clear(stream);
    enqueue(stream, {.blocks = solved.size, .threads = 256}, add_up_defect, solved.size, solved.state(),
            solved.right_side.data(), rr.data());
  });
  const auto solve = until_small(stream, cycle, 1, rr.data(),
                                 tolerance * tolerance * solved.right_norm_squared, most_cycles);
  current.measure("hand_captured", solved, [&] { solved.report_passes(solve()); });
}

} // namespace bench::multigrid
