#pragma once

#include "harness/trial.hpp"

namespace bench::launch {

__host__ __device__ inline float ramp(int i, float offset) { return static_cast<float>(i) + offset; }

/// If `*enabled` is not zero, a launch sets the `count` elements of `target` to their `ramp`. Both
/// pointers are to device memory.
struct binding {
  const int* enabled;
  float* target;
  int count;
  float offset;
};

class problem final : public workload {
public:
  problem(int count, bool rebinding);

  /// Where `rebinds()`, each `reset` changes `target` and `offset`, so read them inside the timed run.
  binding view() const;
  bool rebinds() const { return rebinding_; }

  void reset() override;
  void check() const override;

private:
  bool rebinding_;
  int turn_ = 0;
  device_array<int> enabled_;
  device_array<float> even_target_, odd_target_;
};

inline problem make_fixed(const input& given) { return {given.size, false}; }
inline problem make_rebinding(const input& given) { return {given.size, true}; }

/// `hand_plain` and `hand_captured`.
void measure_baselines(trial& current, problem& request);

/// `weft` and `weft_unoptimised`.
void measure_weft(trial& current, problem& request);
/// The same with a slot and a param.
void measure_weft_rebinding(trial& current, problem& request);

/// A loop of such writes, whose blocks would never have to meet if it could not be cancelled.
void measure_repetition(trial& current, problem& request);

/// From a stop request to the end of an endless loop of such writes: `weft`, and a variant for each loop
/// form.
void measure_cancellation(trial& current, problem& request);

} // namespace bench::launch
