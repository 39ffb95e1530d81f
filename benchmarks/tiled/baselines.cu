#include "tiled/problem.hpp"

#include "handwritten/copy.hpp"

#include <product_tiling.hpp>

namespace bench::tiled {
namespace {

using namespace examples::product_tiling;

__global__ void __launch_bounds__(threads, resident_blocks)
    raw_product(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, int rows,
                int inner, int columns) {
  __shared__ strips staged;
  const int thread = static_cast<int>(threadIdx.x);
  const int top = static_cast<int>(blockIdx.y) * side;
  const int leftmost = static_cast<int>(blockIdx.x) * side;
  const float* a_strip = a + std::int64_t{top} * inner;
  const float* b_strip = b + leftmost;
  float sums[share][share]{};

  for (int left_over = inner; left_over > 0; left_over -= depth) {
    fetch<side, depth>(thread, a_strip, inner, rows - top, left_over,
                       [&](int row, int k, float value) { staged.left[k][row] = value; });
    fetch<depth, side>(thread, b_strip, columns, left_over, columns - leftmost,
                       [&](int k, int column, float value) { staged.right[k][column] = value; });
    __syncthreads();
    accumulate(thread, staged, sums);
    __syncthreads();
    a_strip += depth;
    b_strip += std::int64_t{depth} * columns;
  }
  deliver(thread, sums, c + std::int64_t{top} * columns + leftmost, columns, rows - top, columns - leftmost);
}

} // namespace

void measure_copy(trial& current, transpose_problem& matrix) {
  matrix.copies = true;
  current.measure_best("copy", matrix, copy_forms(current.stream(), matrix.source, matrix.target));
  matrix.copies = false;
}

void measure_raw_product(trial& current, product_problem& matrices) {
  const int n = matrices.size;
  const unsigned blocks = (n + side - 1) / side;
  current.measure("hand_plain", matrices, [&] {
    raw_product<<<dim3(blocks, blocks), threads, 0, current.stream()>>>(
        matrices.left.data(), matrices.right.data(), matrices.product.data(), n, n, n);
    check_cuda(cudaGetLastError());
  });
}

} // namespace bench::tiled
