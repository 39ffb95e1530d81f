#include "runtime/cuda/event_completion.hpp"

#include <weft/dsl/core/errors.hpp>

namespace weft::detail {

void event_completion::record(cudaStream_t stream) noexcept {
  status_ = cudaEventRecord(event_->get(), stream);
  ignore_failure(status_);
  if (status_ != cudaSuccess)
    ignore_failure(cudaStreamSynchronize(stream));
}

bool event_completion::ready() const noexcept {
  if (event() == nullptr)
    return true;
  const context_scope scope(context_);
  const CUresult status = driver().query_event(event_->get());
  if (status == CUDA_SUCCESS)
    succeeded_ = true;
  return status != CUDA_ERROR_NOT_READY;
}

void event_completion::wait() const {
  constexpr std::string_view running = "running a program";
  if (is_lost())
    throw cuda_error("the GPU was reset before the launch was waited for; wait for it before cudaDeviceReset",
                     cudaErrorContextIsDestroyed);
  if (status_ != cudaSuccess)
    throw_cuda_error(status_, running);
  if (succeeded_)
    return;
  const context_scope scope(context_);
  check(cudaEventSynchronize(event_->get()), running);
}

cudaEvent_t event_completion::event() const noexcept {
  return status_ != cudaSuccess || succeeded_ || is_lost() ? nullptr : event_->get();
}

std::shared_ptr<const completion> end_of_thread_stream() {
  // What is being captured there will not run now, and any use of the stream would join or break the capture.
  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
  const CUresult asked = driver().stream_is_capturing(cudaStreamPerThread, &capture);
  // A green context has no such stream.
  if (asked == CUDA_ERROR_INVALID_HANDLE)
    return nullptr;
  check_driver(asked, "examining the thread's stream");
  if (capture != CU_STREAM_CAPTURE_STATUS_NONE ||
      driver().query_stream(cudaStreamPerThread) != CUDA_ERROR_NOT_READY)
    return nullptr;
  auto end = std::make_shared<event_completion>(std::make_shared<unique_event>(make_event()));
  end->record(cudaStreamPerThread);
  return end;
}

} // namespace weft::detail
