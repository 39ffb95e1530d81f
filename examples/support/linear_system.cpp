#include "linear_system.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>

namespace examples {
namespace {

double entry_at(const csr_matrix& matrix, int row, int column) {
  const auto last = matrix.columns.begin() + matrix.row_starts[row + 1];
  const auto found = std::lower_bound(matrix.columns.begin() + matrix.row_starts[row], last, column);
  return found != last && *found == column ? matrix.values[found - matrix.columns.begin()] : 0;
}

[[noreturn]] void refuse_entry(int row, int column, const std::string& cause) {
  throw std::runtime_error("entry (" + std::to_string(row + 1) + ", " + std::to_string(column + 1) + ") " +
                           cause + "; conjugate gradients need a symmetric positive definite matrix");
}

} // namespace

csr_matrix poisson_matrix(int side) {
  csr_matrix matrix{.rows = side * side, .row_starts = {0}, .columns = {}, .values = {}};
  for (int row = 0; row < matrix.rows; ++row) {
    const auto add = [&](bool inside, int column, double value) {
      if (inside) {
        matrix.columns.push_back(column);
        matrix.values.push_back(value);
      }
    };
    add(row >= side, row - side, -1);
    add(row % side > 0, row - 1, -1);
    add(true, row, 4);
    add(row % side + 1 < side, row + 1, -1);
    add(row + side < matrix.rows, row + side, -1);
    matrix.row_starts.push_back(static_cast<int>(matrix.columns.size()));
  }
  return matrix;
}

int longest_row(const csr_matrix& matrix) {
  int longest = 0;
  for (int row = 0; row < matrix.rows; ++row)
    longest = std::max(longest, matrix.row_starts[row + 1] - matrix.row_starts[row]);
  return longest;
}

std::vector<double> inverse_diagonal(const csr_matrix& matrix) {
  std::vector<double> inverse(matrix.rows);
  for (int row = 0; row < matrix.rows; ++row) {
    if (entry_at(matrix, row, row) <= 0)
      refuse_entry(row, row, "on the diagonal is not positive");
    inverse[row] = 1 / entry_at(matrix, row, row);
  }
  for (int row = 0; row < matrix.rows; ++row) {
    for (int k = matrix.row_starts[row]; k < matrix.row_starts[row + 1]; ++k) {
      // A general file may round the two halves differently, so they are compared on the diagonal's scale.
      const int other = matrix.columns[k];
      const double difference = std::abs(matrix.values[k] - entry_at(matrix, other, row));
      if (difference * std::sqrt(inverse[row]) * std::sqrt(inverse[other]) > 1e-6)
        refuse_entry(row, other, "differs from its mirror image");
    }
  }
  return inverse;
}

double norm(const std::vector<double>& values) {
  long double squares = 0;
  for (const long double value : values)
    squares += value * value;
  return static_cast<double>(std::sqrt(squares));
}

residual residual_of(const csr_matrix& a, const std::vector<double>& x, const std::vector<double>& b) {
  std::vector<double> difference = b;
  std::vector<double> magnitude(b.size());
  for (int row = 0; row < a.rows; ++row) {
    for (int k = a.row_starts[row]; k < a.row_starts[row + 1]; ++k) {
      difference[row] -= a.values[k] * x[a.columns[k]];
      magnitude[row] += std::abs(a.values[k] * x[a.columns[k]]);
    }
  }
  return {.relative = norm(difference) / norm(b),
          .rounding = std::numeric_limits<double>::epsilon() * norm(magnitude) / norm(b)};
}

} // namespace examples
