#include "harness/weft_variants.hpp"
#include "programs/mixture/problem.hpp"

#include <weft/weft.hpp>

namespace bench::mixture {
namespace {

using namespace weft;

flow maximise(device dev, int k, const array_ref<double>& samples, const buffer<shares>& shared,
              const array_ref<double>& state) {
  const var<double> total(dev);
  const var<double> centre(dev);
  const var<double> spread(dev);
  const int first = k * numbers_each;
  return sum(total, in(shared), [k] WEFT_FN(const shares& found) { return found.of[k]; }) >>
         sum(centre, in(shared), in(samples),
             [k] WEFT_FN(const shares& found, double x) { return found.of[k] * x; }) >>
         assign(centre, centre / total) >> sum(spread, in(shared), in(samples), centre,
                                               [k] WEFT_FN(const shares& found, double x, double c) {
                                                 return found.of[k] * (x - c) * (x - c);
                                               }) >>
         assign(state[first + weight], total / samples.max_size()) >> assign(state[first + mean], centre) >>
         assign(state[first + variance], spread / total);
}

flow fit_mixture(device dev, const array_ref<double>& samples, const array_ref<double>& state) {
  const buffer<shares> shared(dev, samples.max_size());
  const var<double> likelihood(dev);
  const var<double> previous(dev);
  flow pass =
      assign(previous, likelihood) >>
      sum(likelihood, out(shared), in(samples), reads(state),
          [] WEFT_FN(shares & found, double x, span<const double> now) { return share_out(found, x, now); });
  for (int k = 0; k < components; ++k)
    pass = pass >> maximise(dev, k, samples, shared, state);
  return assign(likelihood, -1e300) >>
         do_while(pass, (likelihood - previous) / samples.max_size() > tolerance)
             .fail_after(most_passes)
             .named("passes");
}

} // namespace

void measure_weft(trial& current, problem& solved) {
  measure_passes(current, solved,
                 fit_mixture(gpu(), view(solved.samples.data(), solved.size),
                             view(solved.state(), index_t{components} * numbers_each)),
                 "passes");
}

} // namespace bench::mixture
