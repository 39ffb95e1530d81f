#include "programs/oscillators/problem.hpp"

#include <complex>
#include <random>

namespace bench::oscillators {
namespace {

std::vector<float> normal_numbers(int count, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<float> normal;
  std::vector<float> values(count);
  for (float& value : values)
    value = normal(random);
  return values;
}

std::vector<float> rates_of(const std::vector<float>& phases, const std::vector<float>& frequencies) {
  std::complex<double> mean;
  for (const float phase : phases)
    mean += std::polar(1.0F, phase);
  mean /= static_cast<double>(phases.size());
  std::vector<float> rates(phases.size());
  for (std::size_t i = 0; i < rates.size(); ++i)
    rates[i] =
        rate(phases[i], frequencies[i], static_cast<float>(mean.real()), static_cast<float>(mean.imag()));
  return rates;
}

std::vector<float> integrate_on_host(std::vector<float> phases, const std::vector<float>& frequencies) {
  std::vector<float> guess(phases.size());
  for (int step = 0; step < steps; ++step) {
    const std::vector<float> first = rates_of(phases, frequencies);
    for (std::size_t i = 0; i < phases.size(); ++i)
      guess[i] = phases[i] + dt * first[i];
    const std::vector<float> second = rates_of(guess, frequencies);
    for (std::size_t i = 0; i < phases.size(); ++i)
      phases[i] += dt / 2 * (first[i] + second[i]);
  }
  return phases;
}

} // namespace

problem::problem(const input& given)
    : iterated(given.size, normal_numbers(given.size, 1),
               distance_from(integrate_on_host(normal_numbers(given.size, 1), normal_numbers(given.size, 2))),
               1e-3),
      frequencies(normal_numbers(size, 2)) {}

} // namespace bench::oscillators
