#include "programs/mixture/problem.hpp"

#include <random>

namespace bench::mixture {
namespace {

std::vector<double> draw_samples(int count) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  std::vector<double> samples(count);
  for (int i = 0; i < count; ++i) {
    const int k = i % 6 / 2 + (i % 6 == 1 ? 1 : 0);
    samples[i] = 3.5 * k + (0.7 + 0.2 * k) * normal(random);
  }
  return samples;
}

std::vector<double> first_guess() { return {1.0 / 3, -1, 4, 1.0 / 3, 2, 4, 1.0 / 3, 9, 4}; }

/// How far one more pass would move the fit.
double further_change(const std::vector<double>& samples, const std::vector<double>& state) {
  moments all{};
  for (const double sample : samples)
    all.add(sample, state.data());
  std::vector<double> next(state.size());
  all.fit(next.data(), static_cast<int>(samples.size()));
  return distance_from(std::move(next))(state);
}

} // namespace

problem::problem(const input& given)
    : iterated(
          given.size, first_guess(),
          [all = draw_samples(given.size)](const std::vector<double>& state) {
            return further_change(all, state);
          },
          1e-4),
      samples(draw_samples(size)) {}

} // namespace bench::mixture
