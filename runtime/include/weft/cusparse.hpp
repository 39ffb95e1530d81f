#pragma once

// Opt-in: a program that includes this links cuSPARSE.

#include <weft/runtime/detail/library_handle.hpp>

#include <cusparse.h>

#include <string>

namespace weft {

/// Throws an `error` unless `status` is success. From a captured call, that reaches the caller of `compile`.
inline void check_status(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS)
    detail::throw_library_error("cuSPARSE", cusparseGetErrorName(status));
}

/// A cuSPARSE handle for `capture`. Copies share it, so a function that holds one keeps it alive. Compile
/// with it on one thread at a time.
class cusparse_handle {
public:
  explicit cusparse_handle(device where)
      : handle_(detail::make_library_handle<cusparseHandle_t, create, reset>(where, "cuSPARSE")) {}

  /// The handle, set to enqueue on `stream`. Scalars are passed by device address, unless `scalars` says
  /// otherwise: host values are then read once, at `compile`.
  cusparseHandle_t on(cudaStream_t stream,
                      cusparsePointerMode_t scalars = CUSPARSE_POINTER_MODE_DEVICE) const {
    check_status(cusparseSetStream(handle_.get(), stream));
    check_status(cusparseSetPointerMode(handle_.get(), scalars));
    return handle_.get();
  }

private:
  static cusparseHandle_t create() {
    cusparseHandle_t made = nullptr;
    check_status(cusparseCreate(&made));
    return made;
  }

  /// `on` sets all that a handle holds.
  static void reset(cusparseHandle_t /*used*/) {}

  detail::library_handle<cusparseHandle_t> handle_;
};

} // namespace weft
