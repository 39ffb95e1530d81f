#include "runtime/launch/counter.hpp"

#include <cmath>
#include <stop_token>

using namespace weft;
using namespace weft::testing;
using namespace std::chrono_literals;

TEST_CASE_FIXTURE(counter, "an endless loop shows progress, stops after a whole pass, and then runs again") {
  under_each_setting(work, [&](const program& counting) {
    counts.copy_from(std::vector<index_t>(3000));
    finished.set(0);
    std::stop_source source; // NOLINT(misc-const-correctness): request_stop is not const in the standard.
    const launch_handle launch = counting.launch(source.get_token(), timeout(patience));
    const index_t seen = wait_for_passes(launch, wait_for_passes(launch));
    CHECK_FALSE(launch.ready());
    source.request_stop();

    const run_report report = launch.wait();
    CHECK(report.outcome == run_outcome::cancelled);
    CHECK(report.passes("count") >= seen);
    CHECK(launch.progress().passes("count") == report.passes("count"));
    CHECK(counts.to_host() == std::vector<index_t>(3000, report.passes("count")));
    CHECK(finished.get() == 0);

    CHECK(counting.run(timeout(5ms)).outcome == run_outcome::timed_out);
    const run_report again = counting.run(bind(passes, 40));
    CHECK(again.outcome == run_outcome::completed);
    CHECK(again.passes("count") == 40);
    CHECK(finished.get() == 1);
  });
}

TEST_CASE_FIXTURE(counter, "cancelling stops endless loops that are nested and side by side") {
  const counter sibling;
  under_each_setting(parallel(repeat(2, work), sibling.work), [&](const program& both) {
    const launch_handle launch = both.launch(timeout(patience));
    wait_for_passes(launch);
    launch.cancel();
    CHECK(launch.wait().outcome == run_outcome::cancelled);
    CHECK(finished.get() + sibling.finished.get() == 0);
    CHECK(both.run(bind(passes, 3), bind(sibling.passes, 1)).passes("count") == 7);
    finished.set(0);
    sibling.finished.set(0);
  });
}

TEST_CASE_FIXTURE(counter, "a launch that is stopped already does nothing") {
  std::stop_source source; // NOLINT(misc-const-correctness): request_stop is not const in the standard.
  source.request_stop();
  const launch_handle launch = compiled.launch(std::stop_token(), source.get_token());
  CHECK(launch.ready());
  CHECK(launch.wait().outcome == run_outcome::cancelled);
  CHECK(launch.wait().passes("count") == 0);
  CHECK(compiled.run(timeout(0s)).outcome == run_outcome::timed_out);
  CHECK(compiled.run(timeout(-1h), timeout(1h)).outcome == run_outcome::timed_out);
  CHECK(counts.to_host() == std::vector<index_t>(3000));
  CHECK(compiled.run(bind(passes, 2)).passes("count") == 2);
}

TEST_CASE_FIXTURE(counter, "cancelling a queued launch leaves its neighbours alone") {
  const launch_handle running = compiled.launch(timeout(patience));
  const launch_handle queued = compiled.launch(timeout(patience));
  const launch_handle last = compiled.launch(bind(passes, 300));
  queued.cancel();
  CHECK_FALSE(running.wait_for(10ms));
  running.cancel();
  CHECK(last.wait().outcome == run_outcome::completed);
  CHECK(queued.wait().outcome == run_outcome::cancelled);
  CHECK(finished.get() == 1);
}

TEST_CASE_FIXTURE(counter, "stopping a launch that has ended affects none that reuses its record") {
  std::stop_source source; // NOLINT(misc-const-correctness): request_stop is not const in the standard.
  const launch_handle ended = compiled.launch(bind(passes, 1), source.get_token());
  for (int later = 0; later < 63; ++later)
    compiled.launch(bind(passes, 0));
  const launch_handle endless = compiled.launch(timeout(patience));
  wait_for_passes(endless);
  source.request_stop();
  ended.cancel();
  CHECK_FALSE(endless.wait_for(10ms));
  endless.cancel();
  CHECK(ended.wait().outcome == run_outcome::completed);
}

TEST_CASE_FIXTURE(counter, "a launch that waits for room heeds its timeout") {
  const launch_handle endless = compiled.launch(timeout(patience));
  for (int queued = 0; queued < 63; ++queued)
    compiled.launch(bind(passes, 1));
  CHECK(compiled.run(bind(passes, 1), timeout(5ms)).outcome == run_outcome::timed_out);
  endless.cancel();
  compiled.run(bind(passes, 1));
  CHECK(endless.wait().outcome == run_outcome::cancelled);
  CHECK(finished.get() == 64);
}

TEST_CASE_FIXTURE(counter, "a timeout takes any duration") {
  CHECK(compiled.run(bind(passes, 300), timeout(std::chrono::hours::max())).outcome ==
        run_outcome::completed);
  CHECK(compiled.run(timeout(2.5ms)).outcome == run_outcome::timed_out);
  CHECK_ERROR(compiled.run(timeout(std::chrono::duration<double>(std::nan("")))), usage_error,
              "not a number");
}
