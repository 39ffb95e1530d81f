#include "harness/weft_variants.hpp"
#include "programs/oscillators/problem.hpp"

#include <weft/weft.hpp>

namespace bench::oscillators {
namespace {

using namespace weft;

flow find_rates(device dev, const array_ref<float>& phases, const array_ref<float>& frequencies,
                const array_ref<float>& rates) {
  const auto count = static_cast<float>(phases.max_size());
  const var<float> cosines(dev);
  const var<float> sines(dev);
  return sum(cosines, in(phases), [] WEFT_FN(float phase) { return cosf(phase); }) >>
         sum(sines, in(phases), [] WEFT_FN(float phase) { return sinf(phase); }) >>
         each(out(rates), in(phases), in(frequencies), cosines / count, sines / count,
              [] WEFT_FN(float& found, float phase, float frequency, float c, float s) {
                found = rate(phase, frequency, c, s);
              });
}

flow integrate(device dev, const array_ref<float>& phases, const array_ref<float>& frequencies) {
  const buffer<float> first(dev, phases.max_size());
  const buffer<float> second(dev, phases.max_size());
  const buffer<float> guess(dev, phases.max_size());
  const auto predict = each(out(guess), in(phases), in(first),
                            [] WEFT_FN(float& next, float phase, float k1) { next = phase + dt * k1; });
  const auto correct = each(inout(phases), in(first), in(second),
                            [] WEFT_FN(float& phase, float k1, float k2) { phase += dt / 2 * (k1 + k2); });
  return repeat(steps, find_rates(dev, phases, frequencies, first) >> predict >>
                           find_rates(dev, guess, frequencies, second) >> correct)
      .named("steps");
}

} // namespace

void measure_weft(trial& current, problem& solved) {
  measure_passes(
      current, solved,
      integrate(gpu(), view(solved.state(), solved.size), view(solved.frequencies.data(), solved.size)),
      "steps");
}

} // namespace bench::oscillators
