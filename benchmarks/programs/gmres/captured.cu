#include "handwritten/enqueue.hpp"
#include "handwritten/kernel.hpp"
#include "handwritten/sums.hpp"
#include "programs/gmres/problem.hpp"

namespace bench::gmres {
namespace {

/// The small arrays of a cycle.
struct triangle {
  double hessenberg[basis * (basis + 1)];
  double cosines[basis];
  double sines[basis];
  double g[basis + 1];
};

__global__ void first_sweep(stencil a, const double* r, double* z) {
  for_each_index(a.side * a.side, [&](int i) { z[i] = 0.8 * r[i] / a.centre; });
}

__global__ void next_sweep(stencil a, const double* r, const double* u, double* z) {
  for_each_index(a.side * a.side, [&](int i) { z[i] = u[i] + 0.8 * (r[i] - a(u, i)) / a.centre; });
}

__global__ void multiply(stencil a, const double* u, double* z) {
  for_each_index(a.side * a.side, [&](int i) { z[i] = a(u, i); });
}

__global__ void find_residual(stencil a, const double* b, const double* x, double* w, double* rr) {
  double part = 0;
  for_each_index(a.side * a.side, [&](int i) {
    const double r = w[i] = b[i] - a(x, i);
    part += r * r;
  });
  add_to_total(rr, part);
}

/// Takes `h[-1]` times any `previous` vector out of `w`, and adds to `*h` its product with `next`, or itself.
__global__ void orthogonalise(int n, double* w, const double* previous, const double* next, double* h) {
  double part = 0;
  for_each_index(n, [&](int i) {
    double u = w[i];
    if (previous != nullptr)
      w[i] = u -= h[-1] * previous[i];
    part += u * (next != nullptr ? next[i] : u);
  });
  add_to_total(h, part);
}

/// `column` is -1 for the first vector of a cycle.
__global__ void normalise(int n, const double* w, const double* squared, double* v, int column,
                          triangle* small) {
  const double length = sqrt(*squared);
  for_each_index(n, [&](int i) { v[i] = w[i] / length; });
  if (is_first_thread() && column < 0)
    small->g[0] = length;
  else if (is_first_thread())
    givens<double*>(column, small->hessenberg, small->cosines, small->sines, small->g, length);
}

__global__ void solve_triangle(triangle* small) {
  back_substitute<double*>(basis, small->hessenberg, small->g);
}

__global__ void combine_basis(int n, const double* vectors, const triangle* small, double* w) {
  for_each_index(n, [&](int i) {
    double u = 0;
    for (std::size_t l = 0; l < basis; ++l)
      u += small->g[l] * vectors[l * n + i];
    w[i] = u;
  });
}

__global__ void add_step(int n, double* x, const double* z) {
  for_each_index(n, [&](int i) { x[i] += z[i]; });
}

} // namespace

void measure_captured(trial& current, problem& solved) {
  cudaStream_t stream = current.stream();
  const int n = solved.elements();
  const stencil a = solved.matrix;
  const launch_shape shape = covering(n, 512);
  const device_array<double> vectors(std::size_t{basis + 4} * n);
  const device_array<triangle> small(1);
  const device_array<double> rr(1);
  const auto v = [&](int k) { return vectors.data() + static_cast<std::size_t>(k) * n; };
  double* const w = v(basis + 1);
  double* const z = v(basis + 2);
  double* const t = v(basis + 3);

  const auto precondition = [&](const double* r) {
    enqueue(stream, shape, first_sweep, a, r, z);
    enqueue(stream, shape, next_sweep, a, r, z, t);
    enqueue(stream, shape, next_sweep, a, r, t, z);
  };
  const auto residual = [&] {
    rr.clear(stream);
    enqueue(stream, shape, find_residual, a, solved.right_side.data(), solved.state(), w, rr.data());
  };
  const action cycle = captured(stream, [&] {
    small.clear(stream);
    enqueue(stream, shape, normalise, n, w, rr.data(), v(0), -1, small.data());
    for (int j = 0; j < basis; ++j) {
      double* const h = &small.data()->hessenberg[static_cast<std::size_t>(j) * (basis + 1)];
      precondition(v(j));
      enqueue(stream, shape, multiply, a, z, w);
      for (int i = 0; i <= j + 1; ++i)
        enqueue(stream, shape, orthogonalise, n, w, i > 0 ? v(i - 1) : nullptr, i <= j ? v(i) : nullptr,
                h + i);
      enqueue(stream, shape, normalise, n, w, h + j + 1, v(j + 1), j, small.data());
    }
    enqueue(stream, one_thread, solve_triangle, small.data());
    enqueue(stream, shape, combine_basis, n, v(0), small.data(), w);
    precondition(w);
    enqueue(stream, shape, add_step, n, solved.state(), z);
    residual();
  });
  const auto solve = until_small(stream, cycle, basis, rr.data(),
                                 tolerance * tolerance * solved.right_norm_squared, basis * most_restarts);
  current.measure("hand_captured", solved, [&] {
    residual();
    solved.report_passes(solve());
  });
}

} // namespace bench::gmres
