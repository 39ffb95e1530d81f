#pragma once

#include "runtime/cuda/cuda_check.hpp"
#include "runtime/cuda/gpu_context.hpp"

#include <memory>
#include <type_traits>

// Owners of CUDA's handles.
namespace weft::detail {

/// An object that was made in a `context_scope` may be dropped on any thread, and after its GPU was reset.
template <auto Destroy>
struct cuda_deleter {
  gpu_context context = gpu_context::in_scope().as_primary();

  template <class Handle>
  void operator()(Handle handle) const noexcept {
    if (context.handle() == nullptr) {
      ignore_failure(Destroy(handle));
    } else if (context.exists()) {
      const context_scope scope(context);
      ignore_failure(Destroy(handle));
    }
  }
};

template <class Handle, auto Destroy>
using cuda_owner = std::unique_ptr<std::remove_pointer_t<Handle>, cuda_deleter<Destroy>>;

using unique_stream = cuda_owner<cudaStream_t, cudaStreamDestroy>;
using unique_event = cuda_owner<cudaEvent_t, cudaEventDestroy>;
using unique_graph = cuda_owner<cudaGraph_t, cudaGraphDestroy>;
using unique_executable = cuda_owner<cudaGraphExec_t, cudaGraphExecDestroy>;

/// By default it does not wait for the legacy stream.
inline unique_stream make_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t made = nullptr;
  check(cudaStreamCreateWithFlags(&made, flags), "creating a stream");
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

} // namespace weft::detail
