#include "programs/scaling/problem.hpp"

#include <cmath>

namespace bench::scaling {
namespace {

/// It is largest near the diagonal, so that the factors settle slowly.
std::vector<double> banded_matrix(int side) {
  std::vector<double> entries = rippled(cells_of(side));
  for (int i = 0; i < side * side; ++i) {
    const int distance = std::abs(i / side - i % side);
    entries[i] = (0.1 + entries[i]) * std::exp(-30.0 * distance / side);
  }
  return entries;
}

std::vector<double> factors_on_host(int side) {
  const std::vector<double> entries = banded_matrix(side);
  std::vector<double> of_columns(side, 1);
  for (int pass = 0; pass < passes; ++pass) {
    std::vector<double> row_sums(side);
    std::vector<double> column_sums(side);
    for (int i = 0; i < side * side; ++i)
      row_sums[i / side] += entries[i] * of_columns[i % side];
    for (int i = 0; i < side * side; ++i)
      column_sums[i % side] += entries[i] / row_sums[i / side];
    for (int column = 0; column < side; ++column)
      of_columns[column] = 1 / column_sums[column];
  }
  return of_columns;
}

} // namespace

problem::problem(const input& given)
    : iterated(given.size, std::vector(given.size, 1.0), distance_from(factors_on_host(given.size)), 1e-10),
      matrix(banded_matrix(size)) {}

} // namespace bench::scaling
