#include "harness/weft_variants.hpp"
#include "programs/pagerank/problem.hpp"
#include "spmv/cases.hpp"
#include "support/linear_system.hpp"

#include <weft/weft.hpp>

#include <cusparse.h>

#include <cmath>
#include <memory>
#include <stdexcept>
#include <string>

namespace bench::spmv {
namespace {

void check_cusparse(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS)
    throw std::runtime_error(std::string("cuSPARSE failed: ") + cusparseGetErrorString(status));
}

std::vector<double> product_on_host(const examples::csr_matrix& a) {
  const std::vector<double> x = rippled(a.rows);
  std::vector<double> y(a.rows);
  for (int row = 0; row < a.rows; ++row)
    for (int entry = a.row_starts[row]; entry < a.row_starts[row + 1]; ++entry)
      y[row] += a.values[entry] * x[a.columns[entry]];
  return y;
}

/// The state is the product.
struct product final : iterated<double> {
  explicit product(const examples::csr_matrix& a)
      : iterated(a.rows, std::vector(a.rows, 7.0), distance_from(product_on_host(a)), 1e-6),
        starts(a.row_starts), columns(a.columns), values(a.values), x(rippled(a.rows)) {}

  device_array<int> starts;
  device_array<int> columns;
  device_array<double> values;
  device_array<double> x;
};

void measure_segments(trial& current, product& solved, const hooks& around) {
  using namespace weft;
  measure_flow(current, solved,
               sum(by_segment(view(solved.state(), solved.size), view(solved.starts)),
                   in(view(solved.columns)), in(view(solved.values)), reads(view(solved.x)),
                   [] WEFT_FN(int column, double value, span<const double> x) { return value * x[column]; }),
               around);
}

void measure_cusparse(trial& current, product& solved, const hooks& around) {
  cusparseHandle_t handle = nullptr;
  check_cusparse(cusparseCreate(&handle));
  const std::shared_ptr<cusparseContext> owned_handle(handle, cusparseDestroy);
  check_cusparse(cusparseSetStream(handle, current.stream()));
  cusparseSpMatDescr_t matrix = nullptr;
  check_cusparse(cusparseCreateCsr(&matrix, solved.size, solved.size,
                                   static_cast<std::int64_t>(solved.values.size()), solved.starts.data(),
                                   solved.columns.data(), solved.values.data(), CUSPARSE_INDEX_32I,
                                   CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
  const std::shared_ptr<cusparseSpMatDescr> owned_matrix(matrix, cusparseDestroySpMat);
  const auto vector_at = [&](double* data) {
    cusparseDnVecDescr_t vector = nullptr;
    check_cusparse(cusparseCreateDnVec(&vector, solved.size, data, CUDA_R_64F));
    return std::shared_ptr<cusparseDnVecDescr>(vector, cusparseDestroyDnVec);
  };
  const auto x = vector_at(solved.x.data());
  const auto y = vector_at(solved.state());
  const double one = 1;
  const double zero = 0;
  const auto call = [&](auto function, auto last) {
    check_cusparse(function(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix, x.get(), &zero, y.get(),
                            CUDA_R_64F, CUSPARSE_SPMV_ALG_DEFAULT, last));
  };
  std::size_t bytes = 0;
  call(cusparseSpMV_bufferSize, &bytes);
  const device_array<char> workspace(bytes);
  call(cusparseSpMV_preprocess, workspace.data());
  current.measure("cusparse", solved, [&] { call(cusparseSpMV, workspace.data()); }, around);
}

void measure_both(trial& current, const examples::csr_matrix& a) {
  product solved(a);
  const hooks around{.after = [&] { solved.report_passes(1); }};
  measure_segments(current, solved, around);
  measure_cusparse(current, solved, around);
}

} // namespace

void measure_even(trial& current, const input& given) {
  measure_both(current, examples::poisson_matrix(static_cast<int>(std::sqrt(given.size))));
}

void measure_power_law(trial& current, const input& given) {
  const pagerank::edge_lists graph = pagerank::power_law_graph(given.size);
  measure_both(current, {.rows = given.size,
                         .row_starts = graph.starts,
                         .columns = graph.sources,
                         .values = rippled(graph.starts.back())});
}

} // namespace bench::spmv
