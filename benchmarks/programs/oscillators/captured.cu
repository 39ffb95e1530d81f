#include "handwritten/enqueue.hpp"
#include "handwritten/kernel.hpp"
#include "handwritten/sums.hpp"
#include "programs/oscillators/problem.hpp"

namespace bench::oscillators {
namespace {

struct population {
  int count;
  float* phases;
  const float* frequencies;
  float* first_rates;
};

/// Adds to `means` the cosine and the sine of the phase that `next(i)` gives for each oscillator.
template <class Next>
__device__ __forceinline__ void add_means(int count, float2* means, const Next& next) {
  float2 part{};
  for_each_index(count, [&](int i) {
    const float phase = next(i);
    part.x += cosf(phase);
    part.y += sinf(phase);
  });
  add_to_total(&means->x, part.x / static_cast<float>(count));
  add_to_total(&means->y, part.y / static_cast<float>(count));
}

__global__ void start_means(population all, float2* means) {
  add_means(all.count, means, [&](int i) { return all.phases[i]; });
}

// Each stage uses `means[0]`, and adds up `means[1]` for the next.
__global__ void predict_phases(population all, float2* means) {
  const float2 mean = *means;
  add_means(all.count, means + 1, [&](int i) {
    const float phase = all.phases[i];
    return phase + dt * (all.first_rates[i] = rate(phase, all.frequencies[i], mean.x, mean.y));
  });
}

__global__ void correct_phases(population all, float2* means) {
  const float2 mean = *means;
  add_means(all.count, means + 1, [&](int i) {
    const float phase = all.phases[i];
    const float first = all.first_rates[i];
    return all.phases[i] =
               phase + dt / 2 * (first + rate(phase + dt * first, all.frequencies[i], mean.x, mean.y));
  });
}

} // namespace

void measure_captured(trial& current, problem& solved) {
  cudaStream_t stream = current.stream();
  const device_array<float> first_rates(solved.size);
  const device_array<float2> means(2 * steps + 1);
  const population all{.count = solved.size,
                       .phases = solved.state(),
                       .frequencies = solved.frequencies.data(),
                       .first_rates = first_rates.data()};
  const launch_shape shape = shape_for(solved.size);
  const action run = captured(stream, [&] {
    means.clear(stream);
    enqueue(stream, shape, start_means, all, means.data());
    for (int stage = 0; stage < 2 * steps; ++stage)
      enqueue(stream, shape, stage % 2 == 0 ? predict_phases : correct_phases, all, means.data() + stage);
  });
  current.measure("hand_captured", solved, run, {.after = [&] { solved.report_passes(steps); }});
}

} // namespace bench::oscillators
