#pragma once

#include "runtime/cuda/cuda_objects.hpp"

#include <weft/dsl/core/priority.hpp>

#include <span>
#include <vector>

namespace weft::detail {

cudaError_t destroy_capture_stream(cudaStream_t stream);
using capture_stream = cuda_owner<cudaStream_t, destroy_capture_stream>;

/// Where steps are recorded. Another thread's `cudaDeviceSynchronize` breaks every capture in its context,
/// and driver 580 can crash in it when one begins or ends. It does not look into a green context, so this
/// makes one that has all the multiprocessors. Where CUDA offers none, the context in scope serves.
///
/// While a green context exists the GPU cannot be reset, so keep this object only while a graph is built.
class capture_context {
public:
  capture_context();
  capture_context(const capture_context&) = delete;
  capture_context& operator=(const capture_context&) = delete;
  ~capture_context();

  /// A captured kernel takes the priority of its stream.
  capture_stream make_stream(priority level) const;

  /// Moves recorded nodes to the context in scope. A conditional body may hold the nodes of one context only.
  void move_out(std::span<const cudaGraphNode_t> recorded) const;

private:
  CUgreenCtx green_ = nullptr;
};

std::vector<cudaGraphNode_t> nodes_of(cudaGraph_t graph);

} // namespace weft::detail
