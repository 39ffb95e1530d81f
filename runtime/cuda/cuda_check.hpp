#pragma once

#include <cuda_runtime_api.h>

#include <string_view>

namespace weft::detail {

/// Throws a `cuda_error` that says what was being done and what to do. `doing` completes "while ...".
[[noreturn]] void throw_cuda_error(cudaError_t status, std::string_view doing);

/// Takes back the error that a call of weft's has left pending. In clean-up, which cannot throw, a failure
/// means that the context is lost or the process is ending, and the next call that can throw reports it.
inline void ignore_failure(cudaError_t status) noexcept {
  if (status != cudaSuccess)
    static_cast<void>(cudaGetLastError());
}

inline void check(cudaError_t status, std::string_view doing) {
  ignore_failure(status);
  if (status != cudaSuccess)
    throw_cuda_error(status, doing);
}

} // namespace weft::detail
