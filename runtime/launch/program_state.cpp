#include "runtime/launch/program_state.hpp"

#include "runtime/core/polling.hpp"
#include "runtime/cuda/event_completion.hpp"
#include "runtime/gpu/graph_executor.hpp"
#include "runtime/host_driven/host_executor.hpp"
#include "runtime/launch/completion_watcher.hpp"

namespace weft::detail {

program_state::program_state(const target& description, loaded_plan loaded, const compile_options& options,
                             int uncaught_exceptions)
    : context_(loaded.where().is_gpu() ? gpu_context::in_scope() : gpu_context()), plan_(std::move(loaded)),
      parameters_(program(), description),
      executor_(make_executor(runtime_of(where()), plan_.describe(description), program(), options)),
      exceptions_at_birth_(uncaught_exceptions) {}

program_state::~program_state() {
  // An exception has skipped whatever was to stop an endless loop, and would never reach its handler.
  if (std::uncaught_exceptions() > exceptions_at_birth_ && plan_.exists())
    for (const std::shared_ptr<launch_state>& launched : recent_)
      launched->cancel(run_outcome::cancelled);
  for (const std::shared_ptr<launch_state>& launched : recent_)
    launched->settle();
}

std::shared_ptr<launch_state> program_state::launch(const launch_request& request) {
  const stop_conditions stops(request);
  plan_.check_exists();
  bound_parameters bound = parameters_.resolve(request.bindings);
  const auto launched = std::make_shared<launch_state>(
      launch_family{.loaded = plan_,
                    .fixed = parameters_.fixed_memory_used(),
                    .failures = failures_,
                    .uses_thread = executor_->uses_thread() || program().calls_host_in_place},
      std::move(bound.memory));
  std::shared_ptr<launch_state> handle = launch_state::handle_for(launched);
  completion_list after = earlier_work(request);

  std::unique_lock lock(mutex_);
  const std::optional<ledger_entries> conflicting = admit(launched, lock, stops);
  if (!conflicting)
    return handle;
  const std::uint64_t number = launches_ + 1;
  try {
    for (const auto& earlier : *conflicting)
      if (auto end = earlier->pending())
        after.push_back(std::move(end));
    const std::uint64_t* words = nullptr;
    if (program().keeps_records) {
      plan_.clear_record(number);
      launch_record& record = plan_.record(number);
      words = words_of(record);
      parameters_.write(bound.contents, record);
      launched->prepare(record, bound.contents, stops);
    }
    if (launched->keeps_buffers())
      last_keeper_ = number;
    // Nothing may throw once the device has counted the launch.
    recent_.push_back(launched);
    const auto start = [&] { return executor_->start(request.stream, std::move(after), words); };
    channel_reader* const reader = plan_.reader();
    launched->started(number,
                      reader != nullptr ? reader->attend(number, plan_.record(number), start) : start());
  } catch (...) {
    launched->withdraw();
    std::erase(recent_, launched);
    throw;
  }
  launches_ = number;
  lock.unlock();
  // The reader cannot ask CUDA, and would poll until somebody waits.
  if (plan_.reader() != nullptr)
    when_ended(launched, [] {});
  // No stream can wait for a thread, so the caller keeps the stream's order.
  if (request.stream && where().is_gpu() && executor_->uses_thread())
    launched->settle();
  return handle;
}

completion_list program_state::earlier_work(const launch_request& request) const {
  if (!where().is_gpu() || (request.stream && !executor_->uses_thread()))
    return {};
  const context_scope scope(context_);
  if (request.stream) {
    refuse_capture(*request.stream);
    check(cudaStreamSynchronize(*request.stream), "waiting for the stream to launch on");
    return {};
  }
  const std::shared_ptr<const completion> end = end_of_thread_stream();
  return end ? completion_list{end} : completion_list{};
}

std::optional<ledger_entries> program_state::admit(const std::shared_ptr<launch_state>& launched,
                                                   std::unique_lock<std::mutex>& lock,
                                                   const stop_conditions& stops) {
  for (;;) {
    if (const std::optional<run_outcome> stopped = make_room(lock, stops)) {
      launched->skip(*stopped);
      return std::nullopt;
    }
    admission asked = enter_ledger(launched);
    if (!asked.obstacle)
      return std::move(asked.earlier);
    lock.unlock();
    const std::shared_ptr<const completion> end = asked.obstacle->pending();
    poll_until([&] { return !end || end->ready() || stops.met(); });
    if (!stops.met())
      asked.obstacle->settle();
    lock.lock();
  }
}

run_report program_state::wait(launch_state& launched) const {
  check_may_wait();
  launched.settle();
  // Any other launch that has ended may have a failure to pass on. All earlier ones have.
  for (const auto& entry : launches_in_flight(parameters_.fixed_memory_used())) {
    auto& other = static_cast<launch_state&>(*entry);
    if (other.is_starting() || (other.number() > launched.number() && !other.ready()))
      break;
    other.settle();
  }
  return launched.result();
}

std::optional<run_outcome> program_state::make_room(std::unique_lock<std::mutex>& lock,
                                                    const stop_conditions& stops) {
  for (;;) {
    if (const std::optional<run_outcome> stopped = stops.met())
      return stopped;
    // Asking the driver takes time, so a launch is retired early only for the sake of a buffer.
    const bool full = recent_.size() == launch_ring_size;
    const bool keeps_buffers = last_keeper_ > launches_ - recent_.size();
    if (recent_.empty() || (!full && !keeps_buffers))
      return std::nullopt;
    const std::shared_ptr<launch_state> oldest = recent_.front();
    if (oldest->ready()) {
      oldest->settle();
      recent_.pop_front();
    } else if (full) {
      lock.unlock();
      poll_until([&] { return oldest->ready() || stops.met(); });
      lock.lock();
    } else {
      return std::nullopt;
    }
  }
}

} // namespace weft::detail
