#include "harness/weft_variants.hpp"
#include "programs/scaling/problem.hpp"

#include <weft/weft.hpp>

namespace bench::scaling {

void measure_weft(trial& current, problem& solved) {
  using namespace weft;
  const int n = solved.size;
  const array_ref<double> matrix = view(solved.matrix);
  const array_ref<double> of_columns = view(solved.state(), n);
  const buffer<double> of_rows(gpu(), n);
  const auto scaled = [] WEFT_FN(double entry, index_t other, span<const double> factors) {
    return entry * factors[other];
  };
  const auto invert = [] WEFT_FN(double& total) { total = 1 / total; };
  const auto pass =
      sum(by_row(of_rows), over(n, n), in(matrix), column_position, reads(of_columns), scaled) >>
      each(inout(of_rows), invert) >>
      sum(by_column(of_columns), over(n, n), in(matrix), row_position, reads(of_rows), scaled) >>
      each(inout(of_columns), invert);
  measure_passes(current, solved, repeat(passes, pass).named("sinkhorn"), "sinkhorn");
}

} // namespace bench::scaling
