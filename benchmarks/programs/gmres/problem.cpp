#include "programs/gmres/problem.hpp"

namespace bench::gmres {
namespace {

stencil matrix_for(int side) {
  const double peclet = 40.0 / (side + 1);
  return {.side = side,
          .centre = 4 + 1.5 * peclet,
          .west = -1 - peclet,
          .east = -1,
          .south = -1 - peclet / 2,
          .north = -1};
}

double residual_squared(int side, const std::vector<double>& x) {
  const stencil matrix = matrix_for(side);
  const std::vector<double> b = rippled(side * side);
  double total = 0;
  for (int i = 0; i < side * side; ++i)
    total += std::pow(b[i] - matrix(x.data(), i), 2);
  return total;
}

} // namespace

problem::problem(const input& given)
    : iterated(
          given.size, std::vector<double>(cells_of(given.size)),
          [this](const std::vector<double>& x) {
            return std::sqrt(residual_squared(size, x) / right_norm_squared);
          },
          1.1 * tolerance),
      matrix(matrix_for(size)), right_side(rippled(size * size)),
      right_norm_squared(residual_squared(size, std::vector<double>(right_side.size()))) {}

} // namespace bench::gmres
