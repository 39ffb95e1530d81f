// The workflow that the tests of running launch, and what they need to wait for it.
#pragma once

#include "support/workflows.hpp"

#include <chrono>
#include <limits>
#include <thread>

namespace weft::testing {

/// So long that only a fault uses it up, which then fails a test rather than hanging it.
inline constexpr std::chrono::seconds patience{30};

/// A loop named "count" that adds 1 to `counts` in each of `passes` passes, by default for ever. After it,
/// a run fails if `fails`, and else adds 1 to `finished`.
struct counter {
  counter();

  param<index_t> passes{std::numeric_limits<index_t>::max()};
  param<bool> fails{false};
  buffer<index_t> counts{test_device(), 3000};
  var<int> finished{test_device()};
  flow work;
  /// One block, so that on a GPU an endless launch leaves room for others.
  program compiled;
};

/// Returns once the loop has made more than `passes` passes.
inline index_t wait_for_passes(const launch_handle& launch, index_t passes = 0) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (launch.progress().passes("count") <= passes) {
    if (std::chrono::steady_clock::now() > deadline)
      FAIL("the loop published no progress");
    std::this_thread::yield();
  }
  return launch.progress().passes("count");
}

} // namespace weft::testing
