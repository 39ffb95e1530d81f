#include "harness/weft_variants.hpp"
#include "tiled/problem.hpp"

#include <tiled_ops.hpp>

namespace bench::tiled {

void measure_transpose(trial& current, transpose_problem& matrix) {
  using weft::view;
  measure_flow(current, matrix,
               examples::transpose(view(matrix.source), view(matrix.target), matrix.size, matrix.size));
}

void measure_product(trial& current, product_problem& matrices) {
  using weft::view;
  const int n = matrices.size;
  measure_flow(
      current, matrices,
      examples::multiply(view(matrices.left), view(matrices.right), view(matrices.product), n, n, n));
}

} // namespace bench::tiled
