#pragma once

#include "harness/iterated.hpp"

#include <cstdint>

namespace bench::mixture {

inline constexpr int components = 3;
inline constexpr int most_passes = 2000;
/// A fit ends once a pass adds at most this to the mean logarithm of the likelihood.
inline constexpr double tolerance = 1e-11;

/// The state has these for each component in turn.
enum : std::uint8_t { weight, mean, variance, numbers_each };

/// How much each component accounts for a sample.
struct shares {
  double of[components];
};

/// Returns the logarithm of the sample's likelihood, less a constant.
template <class State>
__host__ __device__ double share_out(shares& found, double sample, State state) {
  double total = 0;
  for (int k = 0; k < components; ++k) {
    const double offset = sample - state[k * numbers_each + mean];
    const double spread = state[k * numbers_each + variance];
    total += found.of[k] =
        state[k * numbers_each + weight] * exp(-offset * offset / (2 * spread)) / sqrt(spread);
  }
  for (double& share : found.of)
    share /= total;
  return log(total);
}

/// The shares of all samples, and those times the sample and its square.
struct moments {
  double of[components][3];
  double likelihood;

  __host__ __device__ void add(double sample, const double* state) {
    shares found{};
    likelihood += share_out(found, sample, state);
    for (int k = 0; k < components; ++k) {
      of[k][0] += found.of[k];
      of[k][1] += found.of[k] * sample;
      of[k][2] += found.of[k] * sample * sample;
    }
  }

  __host__ __device__ void fit(double* state, int samples) const {
    for (int k = 0; k < components; ++k) {
      const double centre = of[k][1] / of[k][0];
      state[k * numbers_each + weight] = of[k][0] / samples;
      state[k * numbers_each + mean] = centre;
      state[k * numbers_each + variance] = of[k][2] / of[k][0] - centre * centre;
    }
  }
};

/// Fits a mixture of normal distributions, by expectation and maximisation.
struct problem final : iterated<double> {
  explicit problem(const input& given);

  int elements() const override { return size; }

  device_array<double> samples;
};

void measure_weft(trial& current, problem& solved);
void measure_captured(trial& current, problem& solved);

} // namespace bench::mixture
