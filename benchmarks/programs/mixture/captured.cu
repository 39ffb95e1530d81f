#include "handwritten/enqueue.hpp"
#include "handwritten/kernel.hpp"
#include "handwritten/sums.hpp"
#include "programs/mixture/problem.hpp"

namespace bench::mixture {
namespace {

struct fitting {
  moments total;
  double previous;
  double gain;
};

__global__ void add_moments(int count, const double* samples, const double* state, moments* total) {
  moments part{};
  for_each_index(count, [&](int i) { part.add(samples[i], state); });
  add_to_total(&total->likelihood, part.likelihood);
  for (int k = 0; k < components; ++k)
    for (int power = 0; power < 3; ++power)
      add_to_total(&total->of[k][power], part.of[k][power]);
}

__global__ void fit_moments(int count, double* state, fitting* progress) {
  const moments total = progress->total;
  total.fit(state, count);
  *progress = {
      .total = {}, .previous = total.likelihood, .gain = (total.likelihood - progress->previous) / count};
}

} // namespace

void measure_captured(trial& current, problem& solved) {
  constexpr int passes = 16;
  cudaStream_t stream = current.stream();
  const device_array<fitting> progress(1);
  const action some = captured(stream, [&] {
    for (int pass = 0; pass < passes; ++pass) {
      enqueue(stream, shape_for(solved.size, 2), add_moments, solved.size, solved.samples.data(),
              solved.state(), &progress.data()->total);
      enqueue(stream, one_thread, fit_moments, solved.size, solved.state(), progress.data());
    }
  });
  const auto solve = until_small(stream, some, passes, &progress.data()->gain, tolerance, most_passes);
  current.measure("hand_captured", solved, [&] { solved.report_passes(solve()); },
                  {.before = [&] { progress.clear(); }});
}

} // namespace bench::mixture
