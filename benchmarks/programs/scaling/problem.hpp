#pragma once

#include "harness/iterated.hpp"

#include <vector>

namespace bench::scaling {

inline constexpr int passes = 100;

/// Sinkhorn's method, which finds the factors that make each row and column of a dense matrix add up to 1.
/// The state is those of the columns.
struct problem final : iterated<double> {
  explicit problem(const input& given);

  int elements() const override { return size * size; }

  device_array<double> matrix;
};

void measure_weft(trial& current, problem& solved);
void measure_captured(trial& current, problem& solved);

} // namespace bench::scaling
