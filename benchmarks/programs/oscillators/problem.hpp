#pragma once

#include "harness/iterated.hpp"

namespace bench::oscillators {

inline constexpr int steps = 50;
inline constexpr float dt = 0.05F;
inline constexpr float coupling = 2;

/// How fast a phase turns, given the means of all phases' cosines and sines.
__host__ __device__ inline float rate(float phase, float frequency, float mean_cosine, float mean_sine) {
  return frequency + coupling * (mean_sine * cosf(phase) - mean_cosine * sinf(phase));
}

/// Kuramoto's coupled oscillators, by Heun's method. The state is their phases.
struct problem final : iterated<float> {
  explicit problem(const input& given);

  device_array<float> frequencies;
};

void measure_weft(trial& current, problem& solved);
void measure_captured(trial& current, problem& solved);

} // namespace bench::oscillators
