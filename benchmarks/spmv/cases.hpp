#pragma once

#include "harness/trial.hpp"

// The product of a sparse matrix of doubles and a vector. The size is the number of rows.
namespace bench::spmv {

/// The five-point Laplacian, on the largest square that has no more points.
void measure_even(trial& current, const input& given);

/// The matrix of `pagerank`'s graph.
void measure_power_law(trial& current, const input& given);

} // namespace bench::spmv
