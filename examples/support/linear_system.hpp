#pragma once

#include "csr_matrix.hpp"

#include <vector>

// The host's side of a linear solver: its input, and the check of its answer.
namespace examples {

/// The five-point Laplacian on a square grid.
csr_matrix poisson_matrix(int side);

/// The most entries that any row has.
int longest_row(const csr_matrix& matrix);

/// One over each diagonal entry. Throws `std::runtime_error` unless the matrix is symmetric and its diagonal
/// positive, as a positive definite matrix's must be.
std::vector<double> inverse_diagonal(const csr_matrix& matrix);

double norm(const std::vector<double>& values);

/// The size of b - Ax, relative to b and to the rounding error of computing it.
struct residual {
  double relative;
  double rounding;
};
residual residual_of(const csr_matrix& a, const std::vector<double>& x, const std::vector<double>& b);

} // namespace examples
