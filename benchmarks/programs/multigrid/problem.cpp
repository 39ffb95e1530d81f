#include "programs/multigrid/problem.hpp"

#include <bit>

namespace bench::multigrid {
namespace {

int checked_cells(int side) {
  if (side < 3 || !std::has_single_bit(side + 1U))
    throw std::invalid_argument("the size is one less than a power of two, and at least 3");
  return cells_of(side);
}

double defect_squared(int side, const std::vector<double>& u) {
  const std::vector<double> f = rippled(side * side);
  double total = 0;
  for (int i = 0; i < side * side; ++i)
    total += std::pow(defect(u.data(), f[i], side, i / side, i % side), 2);
  return total;
}

} // namespace

problem::problem(const input& given)
    : iterated(
          given.size, std::vector<double>(checked_cells(given.size)),
          [this](const std::vector<double>& u) {
            return std::sqrt(defect_squared(size, u) / right_norm_squared);
          },
          1.1 * tolerance),
      right_side(rippled(size * size)),
      right_norm_squared(defect_squared(size, std::vector<double>(right_side.size()))) {}

} // namespace bench::multigrid
