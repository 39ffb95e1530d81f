#pragma once

#include "harness/trial.hpp"

#include <functional>
#include <memory>

// The ways to repeat a pass of kernels. Each runs it once before the first test.
namespace bench {

/// Tells a pass's kernels how they are being repeated.
struct pass_role {
  cudaGraphConditionalHandle handle = 0;
  /// The pass's last kernel sets `handle`.
  bool sets_condition = false;
  /// The loop may already have ended, and then the pass must change nothing.
  bool guarded = false;
  /// Its kernels are joined by programmatic edges.
  bool programmatic = false;
};

/// Enqueues one pass on the stream that the loop was given.
using pass_function = std::function<void(pass_role)>;

/// The host waits for each pass, and goes on while the device's `*running` is not zero.
action host_loop(cudaStream_t stream, const int* running, pass_function pass);

/// A WHILE node around one pass.
action while_loop(cudaStream_t stream, const pass_function& pass);

/// A WHILE node around many guarded passes, which share its cost.
form unrolled_loop(cudaStream_t stream, bool programmatic, const pass_function& pass);

/// Graphs of 1 to 64 guarded passes with no conditional node. The host tests `*running` after each graph.
std::vector<form> captured_loops(cudaStream_t stream, const int* running, const pass_function& pass);

/// Captures what `work` enqueues now, and returns the action that launches it.
action captured(cudaStream_t stream, const action& work);

/// Reads `*value` from the device after the stream's work, through pinned memory.
template <class T>
std::function<T()> reader_of(cudaStream_t stream, const T* value) {
  void* memory = nullptr;
  check_cuda(cudaMallocHost(&memory, sizeof(T)));
  const std::shared_ptr<T> pinned(static_cast<T*>(memory), releaser<cudaFreeHost>{});
  return [=] {
    check_cuda(cudaMemcpyAsync(pinned.get(), value, sizeof(T), cudaMemcpyDeviceToHost, stream));
    check_cuda(cudaStreamSynchronize(stream));
    return *pinned;
  };
}

/// Launches a graph of `passes` passes until `*measure` is at most `tolerance`, or for `limit` passes.
/// Returns how many it made.
template <class T>
std::function<int()> until_small(cudaStream_t stream, action launch, int passes, const T* measure,
                                 T tolerance, int limit) {
  return [=, launch = std::move(launch), read = reader_of(stream, measure)] {
    int made = 0;
    do {
      launch();
      made += passes;
    } while (read() > tolerance && made < limit);
    return made;
  };
}

} // namespace bench
