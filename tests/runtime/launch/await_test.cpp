#include "runtime/launch/counter.hpp"

#include <coroutine>
#include <future>
#include <stdexcept>

using namespace weft;
using namespace weft::testing;
using namespace std::chrono_literals;

namespace {

struct resumed {
  run_report report;
  std::thread::id thread;
};

/// A coroutine that starts at once and frees itself.
struct task {
  struct promise_type {
    task get_return_object() {
      return {.result = outcome.get_future(),
              .frame = std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    // NOLINTBEGIN(readability-convert-member-functions-to-static): the compiler calls them on an object.
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    // NOLINTEND(readability-convert-member-functions-to-static)
    void return_value(run_report report) {
      outcome.set_value({.report = std::move(report), .thread = std::this_thread::get_id()});
    }
    void unhandled_exception() { outcome.set_exception(std::current_exception()); }

    std::promise<resumed> outcome;
  };

  resumed get() {
    REQUIRE(result.wait_for(patience) == std::future_status::ready);
    return result.get();
  }

  std::future<resumed> result;
  std::coroutine_handle<> frame;
};

template <class Awaitable>
task await(Awaitable launch) {
  co_return co_await launch;
}

/// Its program is made, awaited twice and destroyed inside the coroutine.
task use_and_drop(index_t& count) {
  run_report report;
  {
    const counter own;
    co_await own.compiled.launch(timeout(5ms));
    own.counts.copy_from(std::vector<index_t>(3000));
    const launch_handle second = own.compiled.launch(bind(own.passes, 7));
    report = co_await second;
    count = own.counts.to_host().back();
  }
  co_return report;
}

task block_afterwards(launch_handle launch, std::shared_future<void> released) {
  const run_report report = co_await launch;
  released.wait();
  co_return report;
}

} // namespace

TEST_CASE_FIXTURE(counter,
                  "coroutines wait for a running launch on another thread, and not for an ended one") {
  const launch_handle launch = compiled.launch(timeout(patience));
  task first = await(launch);
  task second = await(launch);
  CHECK(first.result.wait_for(5ms) == std::future_status::timeout);
  launch.cancel();
  for (const resumed& after : {first.get(), second.get()}) {
    CHECK(after.report.outcome == run_outcome::cancelled);
    CHECK(after.thread != std::this_thread::get_id());
  }
  CHECK(await(launch).get().thread == std::this_thread::get_id());
}

TEST_CASE_FIXTURE(counter, "a launch's error is thrown in the coroutine") {
  const launch_handle gate = compiled.launch(timeout(patience));
  task failing = await(compiled.launch(bind(passes, 1), bind(fails, true)));
  gate.cancel();
  CHECK_ERROR(failing.get(), device_error, "asked to fail");
}

TEST_CASE("a resumed coroutine may copy, launch again and destroy its program") {
  index_t count = 0;
  CHECK(use_and_drop(count).get().report.passes("count") == 7);
  CHECK(count == 7);
}

TEST_CASE_FIXTURE(counter, "a scheduler gets the coroutine, even if the launch has ended") {
  const launch_handle launch = compiled.launch(bind(passes, 2));
  launch.wait();
  std::promise<std::coroutine_handle<>> posted;
  std::future<std::coroutine_handle<>> next = posted.get_future();
  task waiting = await(launch.resume_on(
      [posted = std::move(posted)](std::coroutine_handle<> ready) mutable { posted.set_value(ready); }));
  const std::coroutine_handle<> coroutine = next.get();
  CHECK(waiting.result.wait_for(0s) == std::future_status::timeout);
  coroutine.resume();
  const resumed after = waiting.get();
  CHECK(after.thread == std::this_thread::get_id());
  CHECK(after.report.passes("count") == 2);
}

TEST_CASE_FIXTURE(counter, "what a scheduler throws is thrown in the coroutine") {
  const auto refuse = [](std::coroutine_handle<>) { throw std::runtime_error("the queue is closed"); };
  task waiting = await(compiled.launch(bind(passes, 2)).resume_on(refuse));
  CHECK_ERROR(waiting.get(), std::runtime_error, "the queue is closed");
}

TEST_CASE_FIXTURE(counter, "neither an endless launch nor a blocked coroutine holds up another") {
  const counter other;
  std::promise<void> release;
  const launch_handle endless = other.compiled.launch(timeout(patience));
  task behind_endless = await(endless);
  const launch_handle gate = compiled.launch(timeout(patience));
  task blocked = block_afterwards(gate, release.get_future().share());
  task unhindered = await(compiled.launch(bind(passes, 100)));
  gate.cancel();
  CHECK(unhindered.get().report.passes("count") == 100);

  endless.cancel();
  CHECK(behind_endless.get().report.outcome == run_outcome::cancelled);
  release.set_value();
  CHECK(blocked.get().report.outcome == run_outcome::cancelled);
}

TEST_CASE_FIXTURE(counter, "a coroutine that is destroyed while it waits is not resumed") {
  const launch_handle launch = compiled.launch(timeout(patience));
  std::atomic<bool> scheduled = false;
  await(launch.resume_on([&](std::coroutine_handle<>) { scheduled = true; })).frame.destroy();
  task later = await(compiled.launch(bind(passes, 300)));
  launch.cancel();
  later.get();
  CHECK_FALSE(scheduled);
}
