#pragma once

#include "harness/iterated.hpp"

#include <cuda_runtime_api.h>

#include <vector>

// Many small solves by conjugate gradients, each with its own shift and so its own number of iterations.
namespace bench::batch {

inline constexpr double squared_tolerance = 1e-16;
inline constexpr int most_iterations = 1000;

/// A problem of `batch` is a square grid of this side, and one of `batch_tiny` a chain of up to this many
/// points.
inline constexpr int side = 32;

/// Row `i` of the shifted five-point Laplacian, times `v`.
template <class Vector>
__host__ __device__ double grid_product(const Vector& v, int i, double shift) {
  const int column = i % side;
  return (4 + shift) * v[i] - (column > 0 ? v[i - 1] : 0) - (column < side - 1 ? v[i + 1] : 0) -
         (i >= side ? v[i - side] : 0) - (i < side * side - side ? v[i + side] : 0);
}

template <class Vector>
__host__ __device__ double chain_product(const Vector& v, int i, int length, double shift) {
  return (2 + shift) * v[i] - (i > 0 ? v[i - 1] : 0) - (i < length - 1 ? v[i + 1] : 0);
}

/// Its size is the number of problems. The state is their solutions, one after another.
struct problem final : iterated<double> {
  problem(int count, bool are_chains, const std::vector<int>& offsets);

  bool is_batch() const override { return true; }

  device_array<int> starts;
  device_array<double> shifts;
  device_array<double> right_sides;
};

problem make_grids(const input& given);
problem make_chains(const input& given);

void measure_weft_grids(trial& current, problem& solved);
void measure_weft_chains(trial& current, problem& solved);
void measure_hand_grids(trial& current, problem& solved);
void measure_hand_chains(trial& current, problem& solved);

} // namespace bench::batch
