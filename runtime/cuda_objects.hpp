#pragma once

#include "runtime/cuda_check.hpp"

#include <memory>
#include <type_traits>

// Owners of CUDA's handles.
namespace weft::detail {

template <auto Destroy>
struct cuda_deleter {
  template <class Handle>
  void operator()(Handle handle) const noexcept {
    ignore_failure(Destroy(handle));
  }
};

template <class Handle, auto Destroy>
using cuda_owner = std::unique_ptr<std::remove_pointer_t<Handle>, cuda_deleter<Destroy>>;

using unique_stream = cuda_owner<cudaStream_t, cudaStreamDestroy>;
using unique_event = cuda_owner<cudaEvent_t, cudaEventDestroy>;
using unique_graph = cuda_owner<cudaGraph_t, cudaGraphDestroy>;
using unique_executable = cuda_owner<cudaGraphExec_t, cudaGraphExecDestroy>;

/// A stream that does not wait for the legacy stream.
inline unique_stream make_stream() {
  cudaStream_t made = nullptr;
  check(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking), "creating a stream");
  return unique_stream(made);
}

inline unique_event make_event() {
  cudaEvent_t made = nullptr;
  check(cudaEventCreateWithFlags(&made, cudaEventDisableTiming), "creating an event");
  return unique_event(made);
}

inline unique_graph make_graph() {
  cudaGraph_t made = nullptr;
  check(cudaGraphCreate(&made, 0), "creating a graph");
  return unique_graph(made);
}

/// Sets which captures this thread's calls can break. In the default mode, allocating or waiting breaks any
/// that is running in the global mode, on any thread.
template <cudaStreamCaptureMode Mode>
class capture_mode_scope {
public:
  capture_mode_scope() noexcept : entered_(exchange()) {}
  capture_mode_scope(const capture_mode_scope&) = delete;
  capture_mode_scope& operator=(const capture_mode_scope&) = delete;
  ~capture_mode_scope() {
    if (entered_)
      exchange();
  }

private:
  bool exchange() noexcept {
    const cudaError_t status = cudaThreadExchangeStreamCaptureMode(&mode_);
    ignore_failure(status);
    return status == cudaSuccess;
  }

  cudaStreamCaptureMode mode_ = Mode;
  bool entered_;
};

using relaxed_capture_scope = capture_mode_scope<cudaStreamCaptureModeRelaxed>;

/// Makes a GPU current, and gives the caller's back afterwards.
class device_scope {
public:
  explicit device_scope(int ordinal) : wanted_(ordinal) {
    check(cudaGetDevice(&previous_), "asking for the current device");
    if (previous_ != wanted_)
      check(cudaSetDevice(wanted_), "selecting the device");
  }
  device_scope(const device_scope&) = delete;
  device_scope& operator=(const device_scope&) = delete;
  ~device_scope() {
    if (previous_ != wanted_)
      ignore_failure(cudaSetDevice(previous_));
  }

private:
  int wanted_;
  int previous_ = 0;
};

} // namespace weft::detail
