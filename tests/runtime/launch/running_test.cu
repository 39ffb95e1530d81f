// Lifetimes, streams and threads.
#include "runtime/launch/counter.hpp"
#include "support/increment.hpp"

#include <optional>
#include <stdexcept>

using namespace weft;
using namespace weft::testing;
using namespace std::chrono_literals;

namespace {

/// Null on the CPU, which ignores streams.
std::shared_ptr<CUstream_st> make_stream() {
  cudaStream_t made = nullptr;
  if (!on_gpu())
    return nullptr;
  REQUIRE(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking) == cudaSuccess);
  return {made, cudaStreamDestroy};
}

} // namespace

TEST_CASE("a cancelled loop finishes the pass, also past the reduction whose barrier carries the vote") {
  const buffer<index_t> before(test_device(), 3000);
  const buffer<index_t> after(test_device(), 3000);
  const var<index_t> total(test_device());
  const auto pass = each(inout(before), increment{}) >> sum(total, in(before)) >> fill(after, total);
  under_each_setting(fill(before, 0) >> loop_while(true, pass).named("count"), [&](const program& endless) {
    const launch_handle launch = endless.launch(timeout(patience));
    wait_for_passes(launch, 1);
    launch.cancel();
    const run_report report = launch.wait();
    CHECK(report.outcome == run_outcome::cancelled);
    CHECK(before.to_host() == std::vector<index_t>(3000, report.passes("count")));
    CHECK(after.to_host() == std::vector<index_t>(3000, 3000 * report.passes("count")));
  });
}

TEST_CASE("a cancelled loop leaves its counters at its pass count, however a pass ends") {
  const buffer<index_t> counts(test_device(), 3000);
  const var<index_t> first(test_device());
  const var<index_t> second(test_device());
  const auto pass = each(inout(counts), increment{});
  flow loop;
  SUBCASE("with no test") { loop = loop_while(true, pass).counting(first).counting(second); }
  SUBCASE("with a break") {
    loop = loop_while(true, pass >> break_if(first < 0)).counting(first).counting(second);
  }
  SUBCASE("with a test of an element") {
    loop = do_while(pass, counts[2999] > 0).counting(first).counting(second);
  }
  under_each_setting(fill(counts, 0) >> loop.named("count"), [&](const program& endless) {
    const launch_handle launch = endless.launch(timeout(patience));
    wait_for_passes(launch, 1);
    launch.cancel();
    const run_report report = launch.wait();
    CHECK(report.outcome == run_outcome::cancelled);
    CHECK(counts.to_host() == std::vector<index_t>(3000, report.passes("count")));
    CHECK(first.get() == report.passes("count"));
    CHECK(second.get() == report.passes("count"));
  });
}

TEST_CASE_FIXTURE(counter, "each launch has its own result, which it gives every time") {
  const launch_handle first = compiled.launch(bind(passes, 3));
  const launch_handle failed = compiled.launch(bind(passes, 4), bind(fails, true));
  for (int later = 0; later < 70; ++later)
    compiled.launch(bind(passes, 0));
  CHECK(compiled.run(bind(passes, 5)).passes("count") == 5);
  for (int round = 0; round < 2; ++round) {
    CHECK(first.ready());
    CHECK(first.wait().passes("count") == 3);
    CHECK_ERROR(failed.wait(), device_error, "asked to fail");
  }
  CHECK(failed.progress().passes("count") == 4);
  CHECK(finished.get() == 72);
  CHECK_ERROR(first.wait().passes("other"), usage_error, "no loop named \"other\"");
}

TEST_CASE_FIXTURE(counter, "launches on different streams run one after another" * uninstrumented()) {
  const auto one = make_stream();
  const auto other = make_stream();
  const launch_handle endless = compiled.launch(one.get(), timeout(patience));
  const launch_handle second = compiled.launch(other.get(), bind(passes, 2));
  const launch_handle third = compiled.launch(bind(passes, 1));
  CHECK_FALSE(second.wait_for(20ms));
  CHECK_FALSE(third.ready());
  endless.cancel();
  third.wait();
  CHECK(counts.to_host() == std::vector<index_t>(3000, endless.wait().passes("count") + 3));
}

TEST_CASE("a handle keeps its program and that program's buffers alive") {
  std::optional<counter> made(std::in_place);
  const launch_handle launch = made->compiled.launch(timeout(patience));
  made.reset();
  const index_t seen = wait_for_passes(launch, launch.progress().passes("count"));
  launch.cancel();
  CHECK(launch.wait().passes("count") >= seen);
  CHECK(launch.wait().outcome == run_outcome::cancelled);
}

TEST_CASE_FIXTURE(counter, "dropping a program waits for its launches, whose timeouts still hold") {
  compile(test_device(), work).launch(bind(passes, 500));
  CHECK(finished.get() == 1);
  compile(test_device(), work).launch(timeout(20ms));
  CHECK(finished.get() == 1);
}

TEST_CASE_FIXTURE(counter, "an exception that destroys a program cancels its endless launch") {
  const auto abandon = [&] {
    const launch_handle launch = compile(test_device(), work).launch();
    wait_for_passes(launch);
    throw std::runtime_error("abandoned");
  };
  CHECK_ERROR(abandon(), std::runtime_error, "abandoned");
  CHECK(finished.get() == 0);
}

TEST_CASE_FIXTURE(counter, "threads may share a program, and each gets the result of its own launch") {
  std::vector<index_t> totals(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(totals.size());
    for (std::size_t own = 0; own < totals.size(); ++own)
      threads.emplace_back([&, own] {
        for (int round = 0; round < 50; ++round)
          totals[own] += compiled.run(bind(passes, own)).passes("count");
      });
  }
  CHECK(totals == std::vector<index_t>{0, 50, 100, 150});
  CHECK(counts.to_host() == std::vector<index_t>(3000, 300));
}

TEST_CASE("threads compile, run and drop programs of their own at the same time") {
  std::vector<index_t> totals(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(totals.size());
    for (index_t& total : totals)
      threads.emplace_back([&] {
        for (int round = 1; round <= 4; ++round) {
          const counter own;
          own.compiled.run(bind(own.passes, round));
          total += own.counts.to_host().back();
        }
      });
  }
  CHECK(totals == std::vector<index_t>(4, 10));
}

TEST_CASE_FIXTURE(counter, "a launch does not wait for an endless one that is queued behind it") {
  const launch_handle finite = compiled.launch(bind(passes, 200));
  const launch_handle endless = compiled.launch(timeout(patience));
  CHECK(finite.wait().passes("count") == 200);
  endless.cancel();
  CHECK(endless.wait().outcome == run_outcome::cancelled);
}
