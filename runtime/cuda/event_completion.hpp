#pragma once

#include "runtime/core/completion.hpp"
#include "runtime/cuda/cuda_objects.hpp"

#include <atomic>

namespace weft::detail {

/// The end of the work that is on a stream. It is made and recorded in a `context_scope`.
class event_completion final : public completion {
public:
  explicit event_completion(std::shared_ptr<unique_event> event) : event_(std::move(event)) {}

  /// The work is on its way already, so if the event cannot mark its end, this waits for it instead.
  void record(cudaStream_t stream) noexcept;

  bool ready() const noexcept override;
  void wait() const override;
  cudaEvent_t event() const noexcept override;
  bool is_lost() const noexcept override { return !context_.exists(); }

private:
  gpu_context context_ = gpu_context::in_scope().as_primary();
  std::shared_ptr<unique_event> event_;
  cudaError_t status_ = cudaSuccess;
  mutable std::atomic<bool> succeeded_ = false;
};

/// The end of what the calling thread has put on its per-thread stream, in the `context_scope`. Null if there
/// is nothing to wait for.
std::shared_ptr<const completion> end_of_thread_stream();

} // namespace weft::detail
