#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

// CUDA has no wait with a time limit, and none for the first of several events, so these are polled.
namespace weft::detail {

using host_clock = std::chrono::steady_clock;

/// When `seconds` from now will have passed. Far more than a process lives is cut, so that it cannot
/// overflow.
inline host_clock::time_point deadline_after(double seconds) {
  const std::chrono::duration<double> length(seconds > 0 ? std::min(seconds, 1e9) : 0);
  return host_clock::now() + std::chrono::ceil<host_clock::duration>(length);
}

/// How long to sleep before asking again. It is zero at first, since the briefest sleep outlasts a short
/// launch, and then a small part of the time already spent.
inline host_clock::duration pause_after(host_clock::duration waited) {
  using std::chrono::microseconds;
  return waited < microseconds(200) ? host_clock::duration::zero()
                                    : std::min<host_clock::duration>(waited / 16, microseconds(250));
}

template <class Condition>
void poll_until(const Condition& holds) {
  for (const host_clock::time_point start = host_clock::now(); !holds();) {
    if (const host_clock::duration pause = pause_after(host_clock::now() - start);
        pause > host_clock::duration::zero())
      std::this_thread::sleep_for(pause);
    else
      std::this_thread::yield();
  }
}

} // namespace weft::detail
