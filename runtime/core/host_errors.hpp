#pragma once

#include <cstdint>
#include <exception>
#include <map>
#include <mutex>
#include <utility>

namespace weft::detail {

/// Whether this thread is inside the function of an `on_host` or a `send_to_host`.
inline constinit thread_local bool in_host_step = false;

/// What `on_host` functions threw. A ticket takes the exception's place on its way through the graph.
class host_errors {
public:
  /// Returns a ticket, which is never zero.
  std::uint32_t keep(std::exception_ptr thrown) {
    const std::scoped_lock lock(mutex_);
    last_ticket_ = last_ticket_ % most_kept + 1;
    kept_[last_ticket_] = std::move(thrown);
    return last_ticket_;
  }

  std::exception_ptr take(std::uint32_t ticket) {
    const std::scoped_lock lock(mutex_);
    return std::exchange(kept_[ticket], nullptr);
  }

private:
  /// A launch reports only its first failure, so some tickets are never taken.
  static constexpr std::uint32_t most_kept = 4096;

  std::mutex mutex_;
  std::uint32_t last_ticket_ = 0;
  std::map<std::uint32_t, std::exception_ptr> kept_;
};

} // namespace weft::detail
