#pragma once

#include "harness/iterated.hpp"

namespace bench::multigrid {

inline constexpr double tolerance = 1e-8;
inline constexpr int most_cycles = 50;

template <class Grid>
__host__ __device__ double at(Grid u, int side, int row, int column) {
  return row < 0 || column < 0 || row >= side || column >= side ? 0.0 : u[row * side + column];
}

template <class Grid>
__host__ __device__ double defect(Grid u, double f, int side, int row, int column) {
  return f - 4 * u[row * side + column] + at(u, side, row - 1, column) + at(u, side, row + 1, column) +
         at(u, side, row, column - 1) + at(u, side, row, column + 1);
}

/// A point of the coarser grid, from the `fine` one of that side.
template <class Grid>
__host__ __device__ double restricted(Grid fine, int side, int row, int column) {
  const int i = (2 * row + 1) * side + 2 * column + 1;
  return fine[i] + 0.5 * (fine[i - 1] + fine[i + 1] + fine[i - side] + fine[i + side]) +
         0.25 * (fine[i - side - 1] + fine[i - side + 1] + fine[i + side - 1] + fine[i + side + 1]);
}

/// A point of the finer grid, from the `coarse` one of that side.
template <class Grid>
__host__ __device__ double interpolated(Grid coarse, int side, int row, int column) {
  const int above = (row - 1) >> 1;
  const int left = (column - 1) >> 1;
  return 0.25 * (at(coarse, side, above, left) + at(coarse, side, above, column >> 1) +
                 at(coarse, side, row >> 1, left) + at(coarse, side, row >> 1, column >> 1));
}

/// The Poisson equation, by V(2,2) cycles with damped Jacobi.
struct problem final : iterated<double> {
  explicit problem(const input& given);

  device_array<double> right_side;
  double right_norm_squared;
};

void measure_weft(trial& current, problem& solved);
void measure_captured(trial& current, problem& solved);

} // namespace bench::multigrid
