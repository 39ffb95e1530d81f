#include "harness/weft_variants.hpp"
#include "programs/policy/problem.hpp"

#include <weft/weft.hpp>

namespace bench::policy {
namespace {

using namespace weft;

flow iterate_values(device dev, const array_ref<choices>& actions, const array_ref<double>& values) {
  const buffer<double> next(dev, values.max_size());
  const var<double> change(dev);
  const auto improve = each(out(next), in(actions), reads(values),
                            [] WEFT_FN(double& value, const choices& open, span<const double> all) {
                              value = open.best_value(all);
                            });
  const auto compare = maximum(change, in(next), in(values),
                               [] WEFT_FN(double after, double before) { return fabs(after - before); });
  return do_while(improve >> compare >> flip(values, next), change > tolerance)
      .fail_after(most_passes)
      .named("passes");
}

} // namespace

void measure_weft(trial& current, problem& solved) {
  measure_passes(
      current, solved,
      iterate_values(gpu(), view(solved.actions.data(), solved.size), view(solved.state(), solved.size)),
      "passes");
}

} // namespace bench::policy
