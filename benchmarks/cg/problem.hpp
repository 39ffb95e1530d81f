#pragma once

#include "harness/trial.hpp"

namespace bench::cg {

/// A solve goes on while r·r is above this, up to `linear_system::iteration_limit` iterations.
inline constexpr double tolerance = 1e-16;

/// Element `i` of the five-point Laplacian of `p`, which is zero outside its square of `count` cells.
__host__ __device__ inline double laplacian(const double* p, int i, int side, int count) {
  const int column = i % side;
  const double left = column > 0 ? p[i - 1] : 0;
  const double right = column + 1 < side ? p[i + 1] : 0;
  const double above = i >= side ? p[i - side] : 0;
  const double below = i + side < count ? p[i + side] : 0;
  return 4 * p[i] - left - right - above - below;
}

/// Device arrays of `count` elements. A solve starts from x = 0 and r = p = 1, so that r·r is `count`.
struct linear_system {
  double* x;
  double* r;
  double* p;
  double* q;
  int side;
  int count;
  int iteration_limit;
};

/// The Poisson equation with a right-hand side of ones, by conjugate gradients.
class problem final : public workload {
public:
  explicit problem(int side);

  const linear_system& view() const { return system_; }

  /// Every variant calls this from its `after` hook.
  void report_iterations(int iterations) { iterations_ = iterations; }

  void count_per_solve() { per_solve_ = true; }

  void reset() override;
  void check() const override;
  int units() const override { return per_solve_ ? 1 : iterations_; }
  int elements() const override { return system_.count; }

private:
  device_array<double> x_, r_, p_, q_, expected_x_;
  linear_system system_;
  int expected_iterations_;
  int iterations_ = 0;
  bool per_solve_ = false;
};

inline problem make(const input& given) { return problem(given.size); }

/// `host_loop` and `hand_plain`.
void measure_plain(trial& current, problem& poisson);

/// `hand_fused`, `hand_captured` and `hand_best`.
void measure_fused(trial& current, problem& poisson);

/// `weft` and `weft_unoptimised`.
void measure_weft(trial& current, problem& poisson);

/// The same two, from a coroutine that awaits each statement by itself.
void measure_weft_flow(trial& current, problem& poisson);

/// All of `compile`, where the driver has to assemble the kernel (`new_kernel`) and where it has
/// (`known_kernel`).
void measure_compile(trial& current, problem& poisson);

} // namespace bench::cg
