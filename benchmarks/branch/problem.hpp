#pragma once

#include "harness/trial.hpp"

#include <vector>

// Branch `k` replaces every value by its `if_arm` where `values[watched(k, count)] > threshold`, and by its
// `else_arm` otherwise. Values are whole numbers modulo a prime, so the arithmetic is exact; the arms are
// one-to-one and do not commute, so a wrong turn shows in the result.
namespace bench::branch {

inline constexpr int branches = 100;
inline constexpr float modulus = 1021;
inline constexpr float threshold = 510;

__host__ __device__ inline int watched(int branch, int count) { return 41 * branch % count; }

__host__ __device__ inline float wrap(float value) { return value >= modulus ? value - modulus : value; }
__host__ __device__ inline float if_arm(float value) { return wrap(2 * value + 1); }
__host__ __device__ inline float else_arm(float value) { return wrap(value + 389); }

/// A device array.
struct array {
  float* values;
  int count;
};

class problem final : public workload {
public:
  explicit problem(int count);

  array view() const { return {.values = values_.data(), .count = size}; }

  void reset() override;
  void check() const override;
  int units() const override { return branches; }

private:
  std::vector<float> start_, expected_;
  device_array<float> values_;
};

inline problem make(const input& given) { return problem(given.size); }

/// `host_loop`, `hand_plain`, `hand_captured` and `hand_best`.
void measure_baselines(trial& current, problem& choices);

/// `weft` and `weft_unoptimised`.
void measure_weft(trial& current, problem& choices);

} // namespace bench::branch
