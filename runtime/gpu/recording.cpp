#include "runtime/gpu/recording.hpp"

#include "runtime/gpu/lone_kernel.hpp"

#include <weft/dsl/core/errors.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <string>
#include <thread>

namespace weft::detail {
namespace {

/// Other threads go on as usual, and on this one a call that is unsafe in a capture fails.
constexpr cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeThreadLocal;
constexpr std::string_view recording = "recording a step";

struct attempt {
  /// What went wrong, or nothing.
  std::string problem;
  /// Whether one of the step's own calls is known to have broken the capture.
  bool is_own_fault = false;
};

/// It does not throw, since the capture has to be ended.
attempt try_recording(cudaStream_t stream, const native_step& step, const native_call& call) {
  const capture_mode_scope strict(CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
  attempt made;
  try {
    step.record(stream, call);
  } catch (const std::exception& thrown) {
    made.problem = fmt::format("it threw while it was recorded: {}", thrown.what());
  } catch (...) {
    made.problem = "it threw while it was recorded";
  }
  const cudaError_t status = cudaGetLastError();
  made.is_own_fault = status != cudaSuccess && status != cudaErrorStreamCaptureInvalidated;
  if (status != cudaSuccess && made.problem.empty())
    made.problem =
        fmt::format("a CUDA call in it failed while it was recorded: {}", cudaGetErrorString(status));
  return made;
}

void check_capture(cudaError_t ended, attempt made) {
  if (ended != cudaSuccess && made.problem.empty())
    made.problem = fmt::format("it broke the stream capture: {}", cudaGetErrorString(ended));
  if (made.problem.empty())
    return;
  const bool may_be_others = ended == cudaErrorStreamCaptureInvalidated && !made.is_own_fault;
  throw usage_error(fmt::format(
      "{}; a recorded step may only enqueue work on the stream that it is given, so do not synchronise or "
      "allocate in it, and take workspaces from scratch(bytes){}",
      made.problem,
      may_be_others ? "; or else another thread synchronises the whole GPU without pause, and should "
                      "wait for a stream instead"
                    : ""));
}

std::string_view forbidden_in_body(cudaGraphNodeType type) {
  switch (type) {
  case cudaGraphNodeTypeHost:
    return "a host callback";
  case cudaGraphNodeTypeMemAlloc:
  case cudaGraphNodeTypeMemFree:
    return "a memory allocation";
  case cudaGraphNodeTypeWaitEvent:
    return "an event wait";
  case cudaGraphNodeTypeEventRecord:
    return "an event record";
  case cudaGraphNodeTypeExtSemaphoreSignal:
  case cudaGraphNodeTypeExtSemaphoreWait:
    return "an external semaphore";
  case cudaGraphNodeTypeConditional:
    return "a conditional node of its own";
  default:
    return {};
  }
}

void examine_kernel(recorded_contents& found, cudaGraphNode_t kernel) {
  CUkernelNodeAttrValue setting{};
  if (driver().kernel_attribute(kernel, CU_LAUNCH_ATTRIBUTE_PRIORITY, &setting) == CUDA_SUCCESS)
    found.has_priorities = found.has_priorities || setting.priority != 0;
  setting = {};
  // The caller holds a handle to this very node, so no copy will do.
  if (driver().kernel_attribute(kernel, CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, &setting) ==
          CUDA_SUCCESS &&
      setting.deviceUpdatableKernelNode.deviceUpdatable != 0) {
    found.not_in_body = "a kernel that the device can update";
    found.can_be_child = false;
  }
}

void examine_into(recorded_contents& found, cudaGraph_t graph) {
  constexpr std::string_view examining = "examining a recorded step";
  for (cudaGraphNode_t held : nodes_of(graph)) {
    const cudaGraphNodeType type = type_of_node(held);
    found.empty = false;
    if (!forbidden_in_body(type).empty()) {
      found.not_in_body = forbidden_in_body(type);
      found.can_be_child = found.can_be_child && type == cudaGraphNodeTypeHost;
    } else if (type == cudaGraphNodeTypeKernel) {
      examine_kernel(found, held);
    } else if (type == cudaGraphNodeTypeGraph) {
      cudaGraph_t child = nullptr;
      check(cudaGraphChildGraphNodeGetGraph(held, &child), examining);
      examine_into(found, child);
    }
  }
}

} // namespace

capture_state state_of_capture(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  cudaGraph_t graph = nullptr;
  const cudaGraphNode_t* ends = nullptr;
  const cudaGraphEdgeData* edges = nullptr;
  std::size_t count = 0;
#if CUDART_VERSION >= 13000
  const cudaError_t asked = cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph, &ends, &edges, &count);
#else
  const cudaError_t asked =
      cudaStreamGetCaptureInfo_v3(stream, &status, nullptr, &graph, &ends, &edges, &count);
#endif
  ignore_failure(asked);
  if (status != cudaStreamCaptureStatusActive)
    return {.status = asked, .graph = nullptr, .ends = {}};
  return {.status = asked, .graph = graph, .ends = std::vector(ends, ends + count)};
}

void continue_capture_after(cudaStream_t stream, std::vector<cudaGraphNode_t> ends) {
#if CUDART_VERSION >= 13000
  constexpr auto update = cudaStreamUpdateCaptureDependencies;
#else
  constexpr auto update = cudaStreamUpdateCaptureDependencies_v2;
#endif
  check(update(stream, ends.data(), nullptr, ends.size(), cudaStreamSetCaptureDependencies),
        "joining a capture");
}

graph_lost::graph_lost()
    : cuda_error(
          "another thread synchronised the whole GPU while a step was recorded straight into the graph, so "
          "CUDA has destroyed that graph; have that thread wait for a stream instead",
          cudaErrorStreamCaptureInvalidated) {}

bool may_record_again(int tries) {
  constexpr int most_tries = 400;
  if (tries >= most_tries)
    return false;
  // A pause of one length could keep in step with the other thread.
  std::this_thread::sleep_for(std::chrono::microseconds(tries * 619 % 1000));
  return true;
}

unique_graph record_alone(const capture_context& place, const native_step& step, const native_call& call,
                          priority level) {
  for (int tries = 1;; ++tries) {
    const capture_stream stream = place.make_stream(level);
    check(cudaStreamBeginCapture(stream.get(), capture_mode), recording);
    const attempt made = try_recording(stream.get(), step, call);
    cudaGraph_t graph = nullptr;
    const cudaError_t ended = cudaStreamEndCapture(stream.get(), &graph);
    ignore_failure(ended);
    unique_graph recorded(ended == cudaErrorStreamCaptureInvalidated ? nullptr : graph);
    if (ended == cudaErrorStreamCaptureInvalidated && !made.is_own_fault && may_record_again(tries))
      continue;
    check_capture(ended, made);
    place.move_out(nodes_of(graph));
    return recorded;
  }
}

std::vector<cudaGraphNode_t> record_into(const capture_context& place, cudaGraph_t graph,
                                         std::span<const cudaGraphNode_t> sources, const native_step& step,
                                         const native_call& call, priority level) {
  const capture_stream stream = place.make_stream(level);
  std::vector<cudaGraphNode_t> earlier = nodes_of(graph);
  std::ranges::sort(earlier);
  check(cudaStreamBeginCaptureToGraph(stream.get(), graph, sources.data(), nullptr, sources.size(),
                                      capture_mode),
        recording);
  const attempt made = try_recording(stream.get(), step, call);
  capture_state recorded = state_of_capture(stream.get());
  cudaGraph_t same = nullptr;
  const cudaError_t ended = cudaStreamEndCapture(stream.get(), &same);
  ignore_failure(ended);
  if (ended == cudaErrorStreamCaptureInvalidated)
    throw graph_lost();
  check_capture(ended, made);
  check(recorded.status, recording);
  std::vector<cudaGraphNode_t> added = nodes_of(graph);
  std::erase_if(added, [&](cudaGraphNode_t node) { return std::ranges::binary_search(earlier, node); });
  place.move_out(added);
  return std::move(recorded.ends);
}

recorded_contents examine(cudaGraph_t graph) {
  recorded_contents found;
  examine_into(found, graph);
  return found;
}

} // namespace weft::detail
