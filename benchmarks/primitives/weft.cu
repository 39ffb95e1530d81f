#include "harness/weft_variants.hpp"
#include "primitives/problem.hpp"

#include <merge_sort.hpp>

#include <weft/algorithms/sort.hpp>
#include <weft/weft.hpp>

namespace bench::primitives {

using namespace weft;

void measure_weft_addition(trial& current, addition& vectors) {
  measure_flow(current, vectors,
               each(out(view(vectors.sums)), in(view(vectors.left)), in(view(vectors.right)),
                    [] WEFT_FN(float& c, float a, float b) { c = a + b; }));
}

void measure_weft_sum(trial& current, summation& series) {
  const var<float> total(gpu());
  measure_flow(current, series, sum(total, in(view(series.terms))),
               {.before = [&] { total.set(series.total.download().front()); },
                .after = [&] { series.total.upload({total.get()}); }});
}

void measure_weft_sort(trial& current, ordering& shuffled) {
  measure_flow(current, shuffled,
               sort(view(shuffled.keys), [] WEFT_FN(std::uint32_t a, std::uint32_t b) { return a < b; }));
}

void measure_example_sort(trial& current, ordering& shuffled) {
  const auto less = [] WEFT_FN(std::uint32_t a, std::uint32_t b) { return a < b; };
  measure_flow(current, shuffled, examples::merge_sort(gpu(), view(shuffled.keys), less));
}

} // namespace bench::primitives
