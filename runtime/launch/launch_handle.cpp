#include "runtime/core/polling.hpp"
#include "runtime/cuda/cuda_check.hpp"
#include "runtime/launch/completion_watcher.hpp"
#include "runtime/launch/program_state.hpp"

#include <weft/dsl/core/errors.hpp>
#include <weft/runtime/launch_handle.hpp>

#include <fmt/format.h>

namespace weft {
namespace {

void resume(detail::resumption& waiting, device where) {
  if (where.is_gpu())
    detail::ignore_failure(cudaSetDevice(where.ordinal()));
  try {
    if (waiting.hand_over())
      return;
  } catch (...) {
    waiting.failure = std::current_exception();
  }
  waiting.coroutine.resume();
}

} // namespace

run_report launch_handle::wait() const { return owner_->wait(*launch_); }
bool launch_handle::ready() const { return launch_->ready(); }
run_progress launch_handle::progress() const { return launch_->progress(); }
void launch_handle::cancel() const noexcept { launch_->cancel(run_outcome::cancelled); }

bool launch_handle::wait_for_seconds(double seconds) const {
  const detail::host_clock::time_point deadline = detail::deadline_after(seconds);
  detail::poll_until([&] { return ready() || detail::host_clock::now() >= deadline; });
  return ready();
}

void launch_awaiter::await_suspend(std::coroutine_handle<> suspended) {
  if (!resumption_)
    resumption_ = std::make_shared<detail::resumption>();
  resumption_->coroutine = suspended;
  // The watcher does not own the program, whose destructor may block. This object can be gone on return.
  detail::when_ended(awaited_.launch_, [held = std::weak_ptr(resumption_), where = awaited_.owner_->where()] {
    if (const std::shared_ptr<detail::resumption> waiting = held.lock())
      resume(*waiting, where);
  });
}

run_report launch_awaiter::await_resume() const {
  if (resumption_ && resumption_->failure)
    std::rethrow_exception(resumption_->failure);
  return awaited_.wait();
}

index_t run_progress::passes(std::string_view name) const {
  index_t total = 0;
  bool found = false;
  for (const loop_passes& loop : loops) {
    found = found || loop.name == name;
    total += loop.name == name ? loop.passes : 0;
  }
  if (!found)
    throw usage_error(fmt::format("the program has no loop named \"{}\"; label one with .named(...)", name));
  return total;
}

} // namespace weft
