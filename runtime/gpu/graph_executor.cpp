#include "runtime/gpu/graph_executor.hpp"

#include "runtime/cuda/event_completion.hpp"
#include "runtime/gpu/instantiate.hpp"

#include <weft/dsl/core/errors.hpp>

#include <deque>

namespace weft::detail {
namespace {

class graph_executor final : public executor {
public:
  graph_executor(graph_description description, const ir& program)
      : description_(std::move(description)), made_(instantiate_graph(description_, program)) {}

  std::unique_ptr<completion> start(std::optional<cudaStream_t> stream, completion_list after,
                                    const std::uint64_t* words) override {
    const context_scope scope(context_);
    if (stream)
      refuse_capture(*stream);
    else if (!own_stream_)
      own_stream_ = make_stream(cudaStreamDefault);
    cudaStream_t chosen = stream.value_or(own_stream_.get());
    for (const auto& earlier : after) {
      if (cudaEvent_t ended = earlier->event())
        check(cudaStreamWaitEvent(chosen, ended), "ordering a launch");
      else
        earlier->wait_quietly();
    }
    for (bound_kernel& kernel : made_.bound_kernels)
      kernel.bind(executable(), words);
    // An event marks the end even on the program's own stream, where another thread may queue an endless
    // launch.
    auto done = std::make_unique<event_completion>(spare_event());
    // CUDA orders this behind the executable's earlier launches, whatever their streams.
    check(cudaGraphLaunch(executable(), chosen), "launching a program");
    done->record(chosen);
    return done;
  }

  bool uses_thread() const override { return false; }
  cudaGraph_t graph() const override { return made_.graph.get(); }
  cudaGraphExec_t executable() const override { return made_.executable.get(); }

private:
  /// Launches end in turn, so the event that was used longest ago is the likeliest to be free again.
  std::shared_ptr<unique_event> spare_event() {
    if (!events_.empty() && events_.front().use_count() == 1) {
      events_.push_back(events_.front());
      events_.pop_front();
    } else {
      events_.push_back(std::make_shared<unique_event>(make_event()));
    }
    return events_.back();
  }

  gpu_context context_ = gpu_context::in_scope();
  graph_description description_;
  unique_stream own_stream_;
  instantiated_graph made_;
  std::deque<std::shared_ptr<unique_event>> events_;
};

} // namespace

void refuse_capture(cudaStream_t stream) {
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  check(cudaStreamIsCapturing(stream, &capture), "examining the stream to launch on");
  if (capture != cudaStreamCaptureStatusNone)
    throw usage_error("a program cannot be launched on a stream that is being captured; add its workflow to "
                      "the capture with embed(...)");
}

std::unique_ptr<executor> make_graph_executor(graph_description graph, const ir& program) {
  return std::make_unique<graph_executor>(std::move(graph), program);
}

} // namespace weft::detail
