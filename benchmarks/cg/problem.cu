#include "cg/problem.hpp"

#include "handwritten/enqueue.hpp"
#include "handwritten/kernel.hpp"

#include <cmath>
#include <cstdlib>
#include <stdexcept>
#include <string>

// The reference solve runs on the device, since the host would need many seconds for the largest grid. It
// shares neither its stencil nor its reduction with any variant.
namespace bench::cg {
namespace {

constexpr int largest_side = 1 << 14;

// Far above the rounding that another order of summation brings.
constexpr double allowed_relative_error = 1e-6;

int cell_count(int side) {
  if (side > largest_side)
    throw std::invalid_argument("the size is a grid's side, at most " + std::to_string(largest_side));
  return side * side;
}

template <class Work>
__global__ void run_each(int count, Work work) {
  for_each_index(count, work);
}

template <class Work>
void for_all(int count, Work work) {
  run_each<<<shape_for(count).blocks, shape_for(count).threads>>>(count, work);
  check_cuda(cudaGetLastError());
}

template <class Term>
__global__ void add_up(int count, Term term, double* total) {
  double own = 0;
  for_each_index(count, [&](int i) { own += term(i); });
  atomicAdd(total, own);
}

template <class Term>
double sum(const device_array<double>& total, int count, Term term) {
  const launch_shape shape = shape_for(count, 1);
  total.clear();
  add_up<<<shape.blocks, shape.threads>>>(count, term, total.data());
  check_cuda(cudaGetLastError());
  return total.download().front();
}

void set_start(linear_system system) {
  for_all(system.count, [=] __device__(int i) {
    system.x[i] = system.q[i] = 0;
    system.r[i] = system.p[i] = 1;
  });
}

__device__ double cell(const linear_system& system, int row, int column) {
  const bool inside = row >= 0 && row < system.side && column >= 0 && column < system.side;
  return inside ? system.p[row * system.side + column] : 0;
}

/// Leaves the solution in `x`, and returns the number of iterations.
int solve_reference(linear_system system, double* x) {
  system.x = x;
  set_start(system);
  const device_array<double> total(1);
  double rr = system.count;
  int iterations = 0;
  for (; rr > tolerance && iterations < system.iteration_limit; ++iterations) {
    for_all(system.count, [=] __device__(int i) {
      const int row = i / system.side;
      const int column = i % system.side;
      system.q[i] = 4 * system.p[i] - cell(system, row, column - 1) - cell(system, row, column + 1) -
                    cell(system, row - 1, column) - cell(system, row + 1, column);
    });
    const double alpha =
        rr / sum(total, system.count, [=] __device__(int i) { return system.p[i] * system.q[i]; });
    for_all(system.count, [=] __device__(int i) {
      system.x[i] += alpha * system.p[i];
      system.r[i] -= alpha * system.q[i];
    });
    const double next = sum(total, system.count, [=] __device__(int i) { return system.r[i] * system.r[i]; });
    const double beta = next / rr;
    for_all(system.count, [=] __device__(int i) { system.p[i] = system.r[i] + beta * system.p[i]; });
    rr = next;
  }
  return iterations;
}

double relative_error(const double* actual, const double* expected, int count) {
  const device_array<double> total(1);
  const double error = sum(total, count, [=] __device__(int i) {
    const double difference = actual[i] - expected[i];
    return difference * difference;
  });
  return std::sqrt(error / sum(total, count, [=] __device__(int i) { return expected[i] * expected[i]; }));
}

} // namespace

// The large grids stop at the limit, unconverged, to keep the run short. Both limits are whole numbers of
// unrolled bodies, so that no variant is charged for idle passes there.
problem::problem(int side)
    : workload(side), x_(cell_count(side)), r_(x_.size()), p_(x_.size()), q_(x_.size()),
      expected_x_(x_.size()), system_{.x = x_.data(),
                                      .r = r_.data(),
                                      .p = p_.data(),
                                      .q = q_.data(),
                                      .side = side,
                                      .count = cell_count(side),
                                      .iteration_limit = side > 1024 ? 208 : 1008},
      expected_iterations_(solve_reference(system_, expected_x_.data())) {}

void problem::reset() {
  set_start(system_);
  iterations_ = 0;
}

void problem::check() const {
  // Rounding can move the iteration at which a solve converges, but not the limit.
  const int slack = expected_iterations_ == system_.iteration_limit ? 0 : 1 + expected_iterations_ / 50;
  if (iterations_ < 1 || std::abs(iterations_ - expected_iterations_) > slack)
    throw std::runtime_error("wrong result: " + std::to_string(iterations_) +
                             " iterations, and the reference took " + std::to_string(expected_iterations_));
  const double error = relative_error(x_.data(), expected_x_.data(), system_.count);
  if (std::isnan(error) || error > allowed_relative_error)
    throw std::runtime_error("wrong result: the solution differs from the reference by " +
                             std::to_string(error) + " of its norm");
}

} // namespace bench::cg
