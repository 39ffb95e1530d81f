#include "runtime/launch/alarm.hpp"

#include <condition_variable>
#include <map>
#include <mutex>

namespace weft::detail {
namespace {

class alarm_clock {
public:
  alarm_clock() {
    std::thread([this] { run(); }).detach();
  }

  alarm::key add(host_clock::time_point when, std::function<void()> ring) {
    const std::scoped_lock lock(mutex_);
    const alarm::key added{when, ++made_};
    pending_.emplace(added, std::move(ring));
    if (when < wakes_at_)
      changed_.notify_one();
    return added;
  }

  void remove(const alarm::key& removed) {
    const std::scoped_lock lock(mutex_);
    pending_.erase(removed);
  }

private:
  [[noreturn]] void run() {
    std::unique_lock lock(mutex_);
    for (;;) {
      if (pending_.empty()) {
        wakes_at_ = host_clock::time_point::max();
        changed_.wait(lock);
      } else if (wakes_at_ = pending_.begin()->first.first; wakes_at_ > host_clock::now()) {
        changed_.wait_until(lock, wakes_at_);
      } else {
        pending_.extract(pending_.begin()).mapped()();
      }
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<alarm::key, std::function<void()>> pending_;
  std::uint64_t made_ = 0;
  host_clock::time_point wakes_at_ = host_clock::time_point::max();
};

/// Never destroyed, so that a timeout still ends the launch that a static program's destructor waits for.
alarm_clock& shared_clock() {
  static auto* const shared = new alarm_clock;
  return *shared;
}

} // namespace

alarm::alarm(host_clock::time_point when, std::function<void()> ring)
    : key_(shared_clock().add(when, std::move(ring))) {}

alarm::~alarm() { shared_clock().remove(key_); }

} // namespace weft::detail
