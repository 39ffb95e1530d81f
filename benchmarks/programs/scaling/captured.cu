#include "handwritten/enqueue.hpp"
#include "handwritten/loops.hpp"
#include "handwritten/sums.hpp"
#include "programs/scaling/problem.hpp"

namespace bench::scaling {
namespace {

constexpr int strip_width = 8;
constexpr int strip_threads = 512;

/// A block for each row.
__global__ void scale_rows(int side, const double* matrix, const double* of_columns, double* of_rows) {
  const double* const row = matrix + std::size_t{blockIdx.x} * side;
  double total = 0;
  for (auto column = static_cast<int>(threadIdx.x); column < side; column += static_cast<int>(blockDim.x))
    total += row[column] * of_columns[column];
  total = block_sum(total);
  if (threadIdx.x == 0)
    of_rows[blockIdx.x] = 1 / total;
}

/// A block for each strip of columns.
__global__ void scale_columns(int side, const double* matrix, const double* of_rows, double* of_columns) {
  __shared__ double of_warps[strip_threads / 32]
                            [strip_width]; // NOLINT(bugprone-dynamic-static-initializers): it has none.
  const auto thread = static_cast<int>(threadIdx.x);
  const int column = static_cast<int>(blockIdx.x) * strip_width + thread % strip_width;
  double total = 0;
  for (int row = thread / strip_width; column < side && row < side; row += strip_threads / strip_width)
    total += matrix[row * side + column] * of_rows[row];
  for (int distance = strip_width; distance < 32; distance *= 2)
    total += __shfl_xor_sync(~0U, total, distance);
  if (thread % 32 < strip_width)
    of_warps[thread / 32][thread % 32] = total;
  __syncthreads();
  if (thread >= strip_width || column >= side)
    return;
  for (int warp = 1; warp < strip_threads / 32; ++warp)
    total += of_warps[warp][thread];
  of_columns[column] = 1 / total;
}

} // namespace

void measure_captured(trial& current, problem& solved) {
  cudaStream_t stream = current.stream();
  const int side = solved.size;
  const device_array<double> of_rows(side);
  const action all = captured(stream, [&] {
    for (int pass = 0; pass < passes; ++pass) {
      enqueue(stream, {.blocks = side, .threads = 128}, scale_rows, side, solved.matrix.data(),
              solved.state(), of_rows.data());
      enqueue(stream, {.blocks = (side + strip_width - 1) / strip_width, .threads = strip_threads},
              scale_columns, side, solved.matrix.data(), of_rows.data(), solved.state());
    }
  });
  current.measure("hand_captured", solved, [&] {
    all();
    solved.report_passes(passes);
  });
}

} // namespace bench::scaling
