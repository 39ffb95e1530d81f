#pragma once

#include <weft/runtime/run_report.hpp>
#include <weft/runtime/timeout.hpp>

#include <coroutine>
#include <exception>
#include <memory>
#include <type_traits>
#include <utility>

namespace weft {

class launch_awaiter;

namespace detail {

class launch_state;
class program_state;

/// How a coroutine that awaits a launch goes on.
struct resumption {
  virtual ~resumption() = default;
  /// Gives the coroutine to a scheduler, if there is one.
  virtual bool hand_over() { return false; }

  std::coroutine_handle<> coroutine;
  /// What the scheduler threw, for the coroutine to rethrow.
  std::exception_ptr failure;
};

template <class Scheduler>
struct scheduled_resumption final : resumption {
  explicit scheduled_resumption(Scheduler given) : scheduler(std::move(given)) {}
  bool hand_over() override {
    scheduler(std::coroutine_handle<>(coroutine));
    return true;
  }

  Scheduler scheduler;
};

} // namespace detail

/// One launch of a program. Copies name the same launch, and keep the program alive. Any thread may use it.
/// Dropping every copy does not stop the launch, and an error that nobody has seen then passes to the
/// program's next `wait`.
class launch_handle {
public:
  launch_handle(std::shared_ptr<detail::program_state> owner, std::shared_ptr<detail::launch_state> launch)
      : owner_(std::move(owner)), launch_(std::move(launch)) {}

  /// Blocks until the launch has ended. Throws its `device_error` or `cuda_error`, on every call. Before
  /// that it throws, once, the unseen error of any launch of the program whose handles are all gone.
  run_report wait() const;
  /// Whether `wait()` would return at once.
  bool ready() const;
  /// Blocks until `ready()`, or for the `std::chrono::duration` given, and returns `ready()`.
  template <detail::duration_like Duration>
  bool wait_for(const Duration& limit) const {
    return wait_for_seconds(detail::seconds_in(limit));
  }

  /// The pass counts that the device last published. A running loop does so every 400 to 800 µs.
  run_progress progress() const;

  /// Asks the launch's loops to stop after a pass, and returns at once. It calls no CUDA, and does nothing to
  /// a launch that has ended.
  void cancel() const noexcept;

  /// Gives what `wait()` would. Unless the launch has ended already, the coroutine goes on in a thread of
  /// weft's, where it may call CUDA and may block.
  launch_awaiter operator co_await() const;

  /// To be awaited likewise. When the launch has ended, a thread of weft's calls `scheduler(coroutine)` with
  /// a `std::coroutine_handle<>`, which it is to resume where it likes.
  template <class Scheduler>
  launch_awaiter resume_on(Scheduler scheduler) const;

private:
  friend launch_awaiter;

  bool wait_for_seconds(double seconds) const;

  std::shared_ptr<detail::program_state> owner_;
  std::shared_ptr<detail::launch_state> launch_;
};

/// One `co_await` of a launch. A coroutine that is destroyed before its launch ends is not resumed.
class [[nodiscard]] launch_awaiter {
public:
  /// `scheduled` is null without a scheduler.
  launch_awaiter(launch_handle awaited, std::shared_ptr<detail::resumption> scheduled)
      : awaited_(std::move(awaited)), resumption_(std::move(scheduled)) {}

  bool await_ready() const { return !resumption_ && awaited_.ready(); }
  void await_suspend(std::coroutine_handle<> suspended);
  run_report await_resume() const;

private:
  launch_handle awaited_;
  std::shared_ptr<detail::resumption> resumption_;
};

inline launch_awaiter launch_handle::operator co_await() const { return {*this, nullptr}; }

template <class Scheduler>
launch_awaiter launch_handle::resume_on(Scheduler scheduler) const {
  static_assert(std::is_invocable_v<Scheduler&, std::coroutine_handle<>>,
                "weft: a scheduler is called with the coroutine to resume; wrap yours, as in "
                "[&](std::coroutine_handle<> next) { pool.post(next); }");
  return {*this, std::make_shared<detail::scheduled_resumption<Scheduler>>(std::move(scheduler))};
}

} // namespace weft
