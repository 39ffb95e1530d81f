#include "runtime/recording.hpp"

#include "runtime/raw_kernel.hpp"

#include <weft/dsl/errors.hpp>

#include <exception>
#include <string>

namespace weft::detail {
namespace {

/// Other threads go on as usual, and on this one a call that is unsafe in a capture fails.
constexpr cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeThreadLocal;
constexpr std::string_view recording = "recording a step";

/// A captured kernel takes the priority of its stream.
unique_stream stream_for(priority urgency) {
  cudaStream_t made = nullptr;
  check(cudaStreamCreateWithPriority(&made, cudaStreamNonBlocking, cuda_priority(urgency)),
        "creating a stream");
  return unique_stream(made);
}

/// Returns what went wrong, or nothing. It does not throw, since the capture has to be ended.
std::string try_recording(cudaStream_t stream, const native_step& step, const native_call& call) {
  const capture_mode_scope<capture_mode> strict;
  try {
    step.record(stream, call);
  } catch (const std::exception& thrown) {
    return "it threw while it was recorded: " + std::string(thrown.what());
  } catch (...) {
    return "it threw while it was recorded";
  }
  if (const cudaError_t status = cudaGetLastError())
    return "a CUDA call in it failed while it was recorded: " + std::string(cudaGetErrorString(status));
  return {};
}

void check_capture(cudaError_t ended, std::string problem) {
  static_cast<void>(cudaGetLastError());
  if (ended != cudaSuccess && problem.empty())
    problem = "it broke the stream capture: " + std::string(cudaGetErrorString(ended));
  if (!problem.empty())
    throw usage_error(problem +
                      "; a recorded step may only enqueue work on the stream that it is given, so do not "
                      "synchronise or allocate in it, and take workspaces from scratch(bytes)");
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

void examine_into(recorded_contents& found, cudaGraph_t graph) {
  constexpr std::string_view examining = "examining a recorded step";
  std::size_t count = 0;
  check(cudaGraphGetNodes(graph, nullptr, &count), examining);
  std::vector<cudaGraphNode_t> nodes(count);
  if (count > 0)
    check(cudaGraphGetNodes(graph, nodes.data(), &count), examining);
  for (cudaGraphNode_t held : nodes) {
    cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
    check(cudaGraphNodeGetType(held, &type), examining);
    found.empty = false;
    if (!forbidden_in_body(type).empty()) {
      found.not_in_body = forbidden_in_body(type);
      found.can_be_child = found.can_be_child && type == cudaGraphNodeTypeHost;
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

unique_graph record_alone(const native_step& step, const native_call& call, priority urgency) {
  const unique_stream stream = stream_for(urgency);
  // An error that the caller left behind would be blamed on the step.
  static_cast<void>(cudaGetLastError());
  check(cudaStreamBeginCapture(stream.get(), capture_mode), recording);
  const std::string problem = try_recording(stream.get(), step, call);
  cudaGraph_t made = nullptr;
  const cudaError_t ended = cudaStreamEndCapture(stream.get(), &made);
  unique_graph recorded(made);
  check_capture(ended, problem);
  return recorded;
}

std::vector<cudaGraphNode_t> record_into(cudaGraph_t graph, std::span<const cudaGraphNode_t> sources,
                                         const native_step& step, const native_call& call, priority urgency) {
  const unique_stream stream = stream_for(urgency);
  check(cudaStreamBeginCaptureToGraph(stream.get(), graph, sources.data(), nullptr, sources.size(),
                                      capture_mode),
        recording);
  const std::string problem = try_recording(stream.get(), step, call);
  capture_state recorded = state_of_capture(stream.get());
  cudaGraph_t same = nullptr;
  check_capture(cudaStreamEndCapture(stream.get(), &same), problem);
  check(recorded.status, recording);
  return std::move(recorded.ends);
}

recorded_contents examine(cudaGraph_t graph) {
  recorded_contents found;
  examine_into(found, graph);
  return found;
}

} // namespace weft::detail
