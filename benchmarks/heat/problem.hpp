#pragma once

#include "harness/iterated.hpp"

namespace bench::heat {

/// Steps that replace each point of a square or a cube by the mean of its nearest neighbours, with zeros
/// outside.
template <class T, int Rank>
struct problem final : iterated<T> {
  explicit problem(const input& given);

  /// An even number, so that the last leaves the result in `state`.
  int steps;
};

using plate = problem<double, 2>;
using cube = problem<float, 3>;

void measure_weft(trial& current, plate& solved);
void measure_weft(trial& current, cube& solved);
void measure_captured(trial& current, plate& solved);
/// A copy of `bytes`, which a step reads and writes too.
void measure_copy(trial& current, int side, std::size_t bytes);

} // namespace bench::heat
