#pragma once

#include "harness/iterated.hpp"

namespace bench::gmres {

inline constexpr int basis = 30;
inline constexpr double tolerance = 1e-8;
inline constexpr int most_restarts = 300;

/// Upwind convection and diffusion on a square grid.
struct stencil {
  int side;
  double centre, west, east, south, north;

  template <class Vector>
  __host__ __device__ double operator()(Vector x, int i) const {
    const int row = i / side;
    const int column = i % side;
    return centre * x[i] + (column > 0 ? west * x[i - 1] : 0) + (column < side - 1 ? east * x[i + 1] : 0) +
           (row > 0 ? south * x[i - side] : 0) + (row < side - 1 ? north * x[i + side] : 0);
  }
};

/// Turns column `j` of the Hessenberg matrix, whose last entry is `below`, into one of a triangle.
template <class Array>
__host__ __device__ void givens(int j, Array hessenberg, Array cosines, Array sines, Array g, double below) {
  const int first = j * (basis + 1);
  double* const h = &hessenberg[first];
  for (int i = 0; i < j; ++i) {
    const double turned = cosines[i] * h[i] + sines[i] * h[i + 1];
    h[i + 1] = cosines[i] * h[i + 1] - sines[i] * h[i];
    h[i] = turned;
  }
  const double length = hypot(h[j], below);
  cosines[j] = h[j] / length;
  sines[j] = below / length;
  h[j] = length;
  g[j + 1] = -sines[j] * g[j];
  g[j] *= cosines[j];
}

template <class Array>
__host__ __device__ void back_substitute(int columns, Array hessenberg, Array g) {
  for (int i = columns - 1; i >= 0; --i) {
    for (int l = i + 1; l < columns; ++l)
      g[i] -= hessenberg[l * (basis + 1) + i] * g[l];
    g[i] /= hessenberg[i * (basis + 1) + i];
  }
}

/// GMRES(30) with modified Gram-Schmidt, preconditioned on the right by three Jacobi sweeps.
struct problem final : iterated<double> {
  explicit problem(const input& given);

  stencil matrix;
  device_array<double> right_side;
  double right_norm_squared;
};

void measure_weft(trial& current, problem& solved);
void measure_compile(trial& current, problem& solved);
void measure_captured(trial& current, problem& solved);

} // namespace bench::gmres
