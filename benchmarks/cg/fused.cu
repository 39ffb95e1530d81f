#include "cg/on_chip.hpp"
#include "cg/progress.hpp"
#include "cg/shape.hpp"
#include "handwritten/kernel.hpp"
#include "handwritten/resident.hpp"
#include "handwritten/sums.hpp"

// An iteration in three sweeps. Each block leaves its part of a dot product, and in the next sweep every
// block adds up the parts for itself, so that a reduction costs no kernel or barrier of its own.
namespace bench::cg {
namespace {

struct solver {
  linear_system system;
  double* pq_parts;
  double* rr_parts;
  progress* state;
  /// The last kernel of an iteration writes `state`, so its blocks read this copy, made by the one before.
  progress* snapshot;
};

__device__ void leave_part(double* parts, double value) {
  value = block_sum(value);
  if (threadIdx.x == 0)
    parts[blockIdx.x] = value;
}

__device__ double add_parts(const double* parts) {
  double value = 0;
  for (unsigned block = threadIdx.x; block < gridDim.x; block += blockDim.x)
    value += parts[block];
  return block_sum(value);
}

__device__ __forceinline__ void multiply(const solver& solve) {
  const linear_system& system = solve.system;
  double pq = 0;
  for_each_index(system.count, [&](int i) {
    const double q = laplacian(system.p, i, system.side, system.count);
    pq += system.p[i] * q;
    system.q[i] = q;
  });
  leave_part(solve.pq_parts, pq);
}

__device__ __forceinline__ void descend(const solver& solve, double rr) {
  const linear_system& system = solve.system;
  const double alpha = rr / add_parts(solve.pq_parts);
  double next_rr = 0;
  for_each_index(system.count, [&](int i) {
    system.x[i] += alpha * system.p[i];
    const double r = system.r[i] - alpha * system.q[i];
    system.r[i] = r;
    next_rr += r * r;
  });
  leave_part(solve.rr_parts, next_rr);
}

/// Returns the new r·r.
__device__ __forceinline__ double turn(const solver& solve, double rr) {
  const linear_system& system = solve.system;
  const double next_rr = add_parts(solve.rr_parts);
  const double beta = next_rr / rr;
  for_each_index(system.count, [&](int i) { system.p[i] = system.r[i] + beta * system.p[i]; });
  return next_rr;
}

__global__ void multiply_kernel(solver solve, pass_role role) {
  await_previous_kernel(role.programmatic);
  if (!role.guarded || solve.state->running != 0)
    multiply(solve);
}

__global__ void descend_kernel(solver solve, pass_role role) {
  await_previous_kernel(role.programmatic);
  const progress now = *solve.state;
  if (!role.guarded || now.running != 0)
    descend(solve, now.rr);
  if (is_first_thread())
    *solve.snapshot = now;
}

__global__ void turn_kernel(solver solve, pass_role role) {
  await_previous_kernel(role.programmatic);
  progress now = *solve.snapshot;
  const bool live = !role.guarded || now.running != 0;
  if (live) {
    now.rr = turn(solve, now.rr);
    ++now.iterations;
  }
  if (is_first_thread()) {
    end_pass(role, now.running, live && goes_on(solve.system, now.iterations, now.rr));
    *solve.state = now;
  }
}

template <scope Scope>
__global__ void __launch_bounds__(resident_threads) resident(solver solve) {
  double rr = solve.state->rr;
  int iterations = 0;
  do {
    multiply(solve);
    barrier<Scope>();
    descend(solve, rr);
    barrier<Scope>();
    rr = turn(solve, rr);
    barrier<Scope>();
  } while (goes_on(solve.system, ++iterations, rr));
  if (is_first_thread())
    solve.state->iterations = iterations;
}

} // namespace

void measure_fused(trial& current, problem& poisson) {
  cudaStream_t stream = current.stream();
  const int most_blocks = most_blocks_per_multiprocessor * multiprocessor_count();
  const device_array<double> pq_parts(most_blocks);
  const device_array<double> rr_parts(most_blocks);
  const device_array<progress> state(1);
  const device_array<progress> snapshot(1);
  const solver solve{.system = poisson.view(),
                     .pq_parts = pq_parts.data(),
                     .rr_parts = rr_parts.data(),
                     .state = state.data(),
                     .snapshot = snapshot.data()};
  const launch_shape shape = sweep_shape(solve.system);

  const auto iteration = [&](pass_role role) {
    for (const auto kernel : {multiply_kernel, descend_kernel, turn_kernel})
      enqueue(stream, with_early_start(shape, role.programmatic), kernel, solve, role);
  };
  const hooks around = track(poisson, state);
  current.measure("hand_fused", poisson, while_loop(stream, iteration), around);
  current.measure_best("hand_captured", poisson, captured_loops(stream, &state.data()->running, iteration),
                       around);

  std::vector<form> forms = resident_forms(stream, solve.system.count, solve, resident<scope::block>,
                                           resident<scope::cluster>, resident<scope::grid>);
  forms.push_back(unrolled_loop(stream, built_for_sm_90(address_of(turn_kernel)), iteration));
  for (form& kept : on_chip_forms(stream, solve.system, state.data()))
    forms.push_back(std::move(kept));
  current.measure_best("hand_best", poisson, forms, around);
}

} // namespace bench::cg
