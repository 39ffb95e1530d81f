#include "runtime/launch/launch_state.hpp"

#include "runtime/core/ordered_allocation.hpp"
#include "runtime/launch/alarm.hpp"
#include "runtime/launch/faults.hpp"
#include "runtime/launch/pass_counts.hpp"

#include <weft/dsl/core/errors.hpp>

#include <forward_list>

namespace weft::detail {

struct launch_state::stop_listeners {
  std::forward_list<std::stop_callback<std::function<void()>>> callbacks;
  std::optional<alarm> deadline;
};

launch_state::launch_state(const launch_family& family, footprint bound)
    : ledger_entry(family.fixed, std::move(bound), family.uses_thread), loaded_(family.loaded),
      failures_(family.failures) {}

launch_state::~launch_state() = default;

std::shared_ptr<launch_state> launch_state::handle_for(const std::shared_ptr<launch_state>& launch) {
  const auto handles = std::make_shared<const std::shared_ptr<launch_state>>(launch);
  launch->handles_ = handles;
  return {handles, launch.get()};
}

void launch_state::skip(run_outcome why) {
  report_.loops = read_passes(loaded_.program(), nullptr);
  report_.outcome = why;
  started(0, nullptr);
}

void launch_state::withdraw() noexcept {
  leave_ledger(*this);
  listeners_.reset();
  record_ = nullptr;
  started(0, nullptr);
}

void launch_state::started(std::uint64_t number, std::shared_ptr<const completion> done) noexcept {
  number_ = number;
  done_ = std::move(done);
  starting_ = false;
  starting_.notify_all();
}

void launch_state::prepare(launch_record& record, const std::vector<value_ptr>& contents,
                           const stop_conditions& stops) {
  record_ = &record;
  for (const value_ptr& content : contents)
    if (content->memory)
      buffers_.push_back(content->memory);
  if (stops.tokens.empty() && !stops.deadline)
    return;
  listeners_ = std::make_unique<stop_listeners>();
  for (const std::stop_token& token : stops.tokens)
    listeners_->callbacks.emplace_front(token, [this] { cancel(run_outcome::cancelled); });
  if (stops.deadline)
    listeners_->deadline.emplace(*stops.deadline, [this] { cancel(run_outcome::timed_out); });
}

std::shared_ptr<const completion> launch_state::pending() const {
  starting_.wait(true);
  const std::scoped_lock lock(mutex_);
  return done_;
}

bool launch_state::ready() const {
  const std::shared_ptr<const completion> done = pending();
  return !done || done->ready();
}

run_progress launch_state::progress() const {
  const std::scoped_lock lock(mutex_);
  return {.loops = done_ ? read_passes(loaded_.program(), record_) : report_.loops};
}

void launch_state::cancel(run_outcome why) noexcept {
  const std::scoped_lock lock(mutex_);
  if (record_ == nullptr || reason_to_stop_ != run_outcome::completed)
    return;
  reason_to_stop_ = why;
  store_shared_word(record_->cancel_requested, std::uint32_t{1});
}

void launch_state::settle() noexcept {
  const std::shared_ptr<const completion> done = pending();
  if (!done)
    return;
  std::exception_ptr failure;
  bool is_lost = false;
  try {
    done->wait();
  } catch (const cuda_error& failed) {
    failure = std::current_exception();
    is_lost = done->is_lost() || failed.code() == cudaErrorCudartUnloading;
  } catch (...) {
    failure = std::current_exception();
  }

  // These go after the lock does: freeing calls CUDA, and a listener waits for its call of `cancel`.
  std::vector<storage_ptr> buffers;
  std::unique_ptr<stop_listeners> listeners;
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(done_, nullptr))
    return;
  buffers.swap(buffers_);
  listeners.swap(listeners_);
  error_ = failure;
  // A reset, or the end of the process, frees the record, and nobody can tell any more whether the launch had
  // failed.
  if (is_lost)
    record_ = nullptr;
  try {
    read_result();
  } catch (...) {
    error_ = std::current_exception();
  }
  record_ = nullptr;
  if (error_ && !is_lost)
    publish_failure();
  leave_ledger(*this);
}

void launch_state::publish_failure() noexcept try {
  failure_ = failures_.add(error_, handles_);
  mark_as_failed(fixed().written, failure_);
  mark_as_failed(bound().written, failure_);
} catch (const std::exception&) { // NOLINT(bugprone-empty-catch): out of memory, only a handle can tell.
}

void launch_state::read_result() {
  report_.loops = read_passes(loaded_.program(), record_);
  if (record_ == nullptr || error_)
    return;
  if (record_->cancelled != 0)
    report_.outcome = reason_to_stop_;
  if (record_->problem.mark != 0)
    throw_fault(loaded_, record_->problem);
}

run_report launch_state::result() const {
  if (const std::shared_ptr<launch_failure> unseen = failures_.see_next(failure_.get()))
    pass_on(unseen);
  if (error_)
    std::rethrow_exception(error_);
  return report_;
}

} // namespace weft::detail
