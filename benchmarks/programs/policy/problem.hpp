#pragma once

#include "harness/iterated.hpp"

namespace bench::policy {

inline constexpr double discount = 0.95;
inline constexpr double tolerance = 1e-9;
inline constexpr int most_passes = 2000;

/// An action leads to the state `intended` four times in five, and else to `other`.
struct alignas(16) move {
  double reward;
  int intended;
  int other;
};

struct choices {
  move all[4];

  template <class Values>
  __host__ __device__ double best_value(Values values) const {
    double best = 0;
    for (const move& one : all)
      best = fmax(best, one.reward + discount * (0.8 * values[one.intended] + 0.2 * values[one.other]));
    return best;
  }
};

/// A Markov decision process, by value iteration. The state is each state's value.
struct problem final : iterated<double> {
  explicit problem(const input& given);

  device_array<choices> actions;
};

void measure_weft(trial& current, problem& solved);
void measure_captured(trial& current, problem& solved);

} // namespace bench::policy
