#pragma once

#include "runtime/core/polling.hpp"

#include <cstdint>
#include <functional>
#include <utility>

namespace weft::detail {

/// Calls a function at a time, unless it is destroyed first. All alarms share a thread that never calls CUDA,
/// where it could be held up by the very loop that it is to stop.
class alarm {
public:
  /// `ring` must be brief, and may neither throw nor make or destroy an alarm.
  alarm(host_clock::time_point when, std::function<void()> ring);
  alarm(const alarm&) = delete;
  alarm& operator=(const alarm&) = delete;
  /// Waits for `ring` if that is running.
  ~alarm();

  using key = std::pair<host_clock::time_point, std::uint64_t>;

private:
  key key_;
};

} // namespace weft::detail
