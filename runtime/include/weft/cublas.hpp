#pragma once

// Opt-in: a program that includes this links cuBLAS.

#include <weft/runtime/detail/library_handle.hpp>

#include <cublas_v2.h>

#include <cstddef>
#include <string>

namespace weft {

/// Throws an `error` unless `status` is success. From a captured call, that reaches the caller of `compile`.
inline void check_status(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    detail::throw_library_error("cuBLAS", cublasGetStatusName(status));
}

/// A cuBLAS handle for `capture`. Copies share it, so a function that holds one keeps it alive. Compile with
/// it on one thread at a time.
class cublas_handle {
public:
  /// For `scratch(...)`. With less, cuBLAS may choose slower kernels on sm_90.
  static constexpr std::size_t workspace_bytes = std::size_t{32} << 20;

  explicit cublas_handle(device where)
      : handle_(detail::make_library_handle<cublasHandle_t, create, reset>(where, "cuBLAS")) {}

  /// The handle, set to enqueue on `stream` without allocating. Scalars are passed by device address, unless
  /// `scalars` says otherwise: host values are then read once, at `compile`.
  cublasHandle_t on(cudaStream_t stream, void* workspace,
                    cublasPointerMode_t scalars = CUBLAS_POINTER_MODE_DEVICE) const {
    check_status(cublasSetStream(handle_.get(), stream));
    // Setting the stream has reset the workspace.
    check_status(cublasSetWorkspace(handle_.get(), workspace, workspace_bytes));
    check_status(cublasSetPointerMode(handle_.get(), scalars));
    return handle_.get();
  }

private:
  static cublasHandle_t create() {
    cublasHandle_t made = nullptr;
    check_status(cublasCreate(&made));
    return made;
  }

  /// Undoes what an earlier owner may have set, and `on` does not.
  static void reset(cublasHandle_t used) {
    check_status(cublasSetMathMode(used, CUBLAS_DEFAULT_MATH));
    check_status(cublasSetAtomicsMode(used, CUBLAS_ATOMICS_NOT_ALLOWED));
    check_status(cublasSetSmCountTarget(used, 0));
  }

  detail::library_handle<cublasHandle_t> handle_;
};

} // namespace weft
