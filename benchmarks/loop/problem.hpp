#pragma once

#include "harness/trial.hpp"

#include <algorithm>
#include <vector>

namespace bench::loop {

/// Element `i` after one step. Halving is exact, so contraction cannot change a bit of the result.
__host__ __device__ inline float smooth(const float* values, int i, int count) {
  return 0.5F * (values[i] + values[i + 1 == count ? 0 : i + 1]) + 1.0F;
}

/// Device arrays of `count` elements. A pass smooths `values` into `scratch`, and that back into `values`.
struct arrays {
  float* values;
  float* scratch;
  int count;
};

class problem final : public workload {
public:
  problem(int count, int passes);

  arrays view() const { return {.values = values_.data(), .scratch = scratch_.data(), .count = size}; }

  /// A variant keeps this on the device, so that its graph cannot depend on it.
  int passes() const { return passes_; }

  void reset() override;
  void check() const override;
  int units() const override { return passes_; }

private:
  int passes_;
  std::vector<float> start_, expected_;
  device_array<float> values_, scratch_;
};

/// Large arrays get fewer passes, since the host has to make them too.
inline problem make_long(const input& given) {
  return {given.size, std::clamp((1 << 27) / given.size, 16, 1000)};
}
inline problem make_short(const input& given) { return {given.size, 1}; }

/// `host_loop`, `hand_plain`, `hand_captured` and `hand_best`.
void measure_baselines(trial& current, problem& stencil);

/// `weft` and `weft_unoptimised`.
void measure_weft(trial& current, problem& stencil);

} // namespace bench::loop
