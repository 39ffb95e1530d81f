#pragma once

#include "runtime/gpu/capture_context.hpp"

#include <weft/dsl/core/errors.hpp>
#include <weft/dsl/syntax/native_step.hpp>

#include <span>
#include <string_view>
#include <vector>

// Stream capture. Recording throws `usage_error` if the step breaks the capture or throws.
namespace weft::detail {

/// What a recorded graph holds that limits where it can go.
struct recorded_contents {
  /// A kind of node that no conditional body may hold, or nothing.
  std::string_view not_in_body;
  bool can_be_child = true;
  bool empty = true;
  /// Whether a kernel has a priority, which applies only if the graph is instantiated for that.
  bool has_priorities = false;
};

/// A capture straight into a graph was broken, most likely by another thread. CUDA has destroyed that graph.
class graph_lost : public cuda_error {
public:
  graph_lost();
};

/// Whether to make another try at what `tries` broken captures have failed to record. It pauses if so.
bool may_record_again(int tries);

struct capture_state {
  /// Of asking for the rest. Throwing it is left to the caller, who may have a capture to end first.
  cudaError_t status = cudaSuccess;
  /// Null unless a capture is running and sound.
  cudaGraph_t graph = nullptr;
  /// What the next work on the stream will depend on.
  std::vector<cudaGraphNode_t> ends;
};

capture_state state_of_capture(cudaStream_t stream);
void continue_capture_after(cudaStream_t stream, std::vector<cudaGraphNode_t> ends);

/// Records into a graph of its own, since a capture into a conditional body that fails crashes the process.
/// Another thread can break a capture that is not all in a green context, and it then tries again.
unique_graph record_alone(const capture_context& place, const native_step& step, const native_call& call,
                          priority level);

/// Records into a top-level `graph` after `sources`, and returns the nodes that end the recording. It can
/// throw `graph_lost`.
std::vector<cudaGraphNode_t> record_into(const capture_context& place, cudaGraph_t graph,
                                         std::span<const cudaGraphNode_t> sources, const native_step& step,
                                         const native_call& call, priority level);

recorded_contents examine(cudaGraph_t graph);

} // namespace weft::detail
