// Built only where cuBLAS and cuSPARSE are installed.
#include "support/workflows.hpp"

#include <weft/cublas.hpp>
#include <weft/cusparse.hpp>

#include <cub/device/device_reduce.cuh>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>

#include <memory>
#include <thread>

using namespace weft;
using namespace weft::testing;
using doctest::Contains;

namespace {

constexpr int side = 64;

std::vector<float> multiples_of(float factor, int count) {
  return tabulate<float>(count, [=](index_t index) { return factor * static_cast<float>(index); });
}

/// Runs `pass`, which doubles `x`, five times in a branch in a loop.
void check_doubles(const flow& pass, const buffer<float>& x) {
  const var<int> number(gpu());
  under_each_setting(repeat(6, when(number > 0, pass)).counting(number), [&](const program& compiled) {
    x.copy_from(multiples_of(1, static_cast<int>(x.size())));
    compiled.run();
    CHECK(x.to_host() == multiples_of(32, static_cast<int>(x.size())));
  });
}

} // namespace

TEST_CASE("five passes of a cuBLAS product by 2I scale by 32" * gpu_only()) {
  const buffer<float> twice(
      gpu(), tabulate<float>(index_t{side} * side, [](index_t at) { return at % (side + 1) == 0 ? 2 : 0; }));
  const buffer<float> x(gpu(), side * side);
  const buffer<float> y(gpu(), side * side);
  const buffer<float> factors(gpu(), {1, 0});
  const auto product = [blas = cublas_handle(gpu())](cudaStream_t stream, void* workspace,
                                                     const float* scalars, const float* a, const float* b,
                                                     float* c) {
    check_status(cublasSgemm(blas.on(stream, workspace), CUBLAS_OP_N, CUBLAS_OP_N, side, side, side, scalars,
                             a, side, b, side, scalars + 1, c, side));
  };
  check_doubles(capture(scratch(cublas_handle::workspace_bytes), reads(factors), reads(twice), reads(x),
                        writes(y), product) >>
                    copy(y, x),
                x);
}

TEST_CASE("cuSPARSE multiplies in a body" * gpu_only()) {
  const buffer<int> starts(gpu(), iota<int>(side + 1));
  const buffer<float> values(gpu(), std::vector<float>(side, 2));
  const buffer<float> x(gpu(), side);
  const buffer<float> y(gpu(), side);
  const auto product = [sparse = cusparse_handle(gpu())](cudaStream_t stream, void* workspace,
                                                         const int* rows, const float* entries,
                                                         const float* from, float* to) {
    cusparseConstSpMatDescr_t a = nullptr;
    cusparseConstDnVecDescr_t b = nullptr;
    cusparseDnVecDescr_t c = nullptr;
    check_status(cusparseCreateConstCsr(&a, side, side, side, rows, rows, entries, CUSPARSE_INDEX_32I,
                                        CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
    check_status(cusparseCreateConstDnVec(&b, side, from, CUDA_R_32F));
    check_status(cusparseCreateDnVec(&c, side, to, CUDA_R_32F));
    const float one = 1;
    const float zero = 0;
    check_status(cusparseSpMV(sparse.on(stream, CUSPARSE_POINTER_MODE_HOST), CUSPARSE_OPERATION_NON_TRANSPOSE,
                              &one, a, b, &zero, c, CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, workspace));
    check_status(cusparseDestroySpMat(a));
    check_status(cusparseDestroyDnVec(b));
    check_status(cusparseDestroyDnVec(c));
  };
  check_doubles(
      capture(scratch(1 << 20), reads(starts), reads(values), reads(x), writes(y), product) >> copy(y, x), x);
}

TEST_CASE("CUB and asynchronous Thrust run two loops deep, and a Thrust call that waits is refused" *
          gpu_only()) {
  const buffer<int> numbers(gpu(), 1000);
  const var<int> total(gpu());
  const auto count = [](cudaStream_t stream, int* data) {
    thrust::sequence(thrust::cuda::par_nosync.on(stream), data, data + 1000, 1);
  };
  const auto add_up = [](cudaStream_t stream, void* workspace, const int* data, int* result) {
    std::size_t bytes = 1 << 16;
    CHECK(cub::DeviceReduce::Sum(workspace, bytes, data, result, 1000, stream) == cudaSuccess);
  };
  const flow pass =
      capture(writes(numbers), count) >> capture(scratch(1 << 16), reads(numbers), updates(total), add_up);
  under_each_setting(assign(total, 0) >> repeat(2, repeat(2, pass)), [&](const program& compiled) {
    compiled.run();
    CHECK(total.get() == 500'500);
  });

  const auto waits = [](cudaStream_t stream, const int* data) {
    static_cast<void>(thrust::reduce(thrust::cuda::par.on(stream), data, data + 1000));
  };
  const doctest::String message = refusal(when(true, capture(reads(numbers), waits).named("waits")));
  CHECK(message == Contains("capture \"waits\""));
  CHECK(message == Contains("do not synchronise or allocate"));
}

TEST_CASE("a library's handle needs a GPU" * cpu_only()) {
  CHECK_ERROR(cublas_handle{cpu()}, usage_error, "cuBLAS runs only on a GPU");
  CHECK_ERROR(cusparse_handle{cpu()}, usage_error, "cuSPARSE runs only on a GPU");
}

TEST_CASE("making and dropping a handle breaks no capture, and its next owner finds it as new" * gpu_only()) {
  const buffer<std::byte> workspace(gpu(), cublas_handle::workspace_bytes);
  // With all the spare handles taken, the next ones are made.
  std::vector<std::pair<cublas_handle, cusparse_handle>> taken;
  while (taken.size() < 8)
    taken.emplace_back(gpu(), gpu());
  REQUIRE(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal) == cudaSuccess);
  std::jthread([&] {
    const cusparse_handle sparse(gpu());
    CHECK(cublasSetMathMode(cublas_handle(gpu()).on(nullptr, workspace.data()), CUBLAS_PEDANTIC_MATH) ==
          CUBLAS_STATUS_SUCCESS);
  }).join();
  cudaGraph_t graph = nullptr;
  REQUIRE(cudaStreamEndCapture(cudaStreamPerThread, &graph) == cudaSuccess);
  CHECK(cudaGraphDestroy(graph) == cudaSuccess);
  cublasMath_t mode = CUBLAS_PEDANTIC_MATH;
  CHECK(cublasGetMathMode(cublas_handle(gpu()).on(nullptr, workspace.data()), &mode) ==
        CUBLAS_STATUS_SUCCESS);
  CHECK(mode == CUBLAS_DEFAULT_MATH);
}
