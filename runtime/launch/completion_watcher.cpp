#include "runtime/launch/completion_watcher.hpp"

#include "runtime/core/polling.hpp"

#include <condition_variable>
#include <cstdlib>
#include <list>
#include <mutex>
#include <system_error>

// One thread polls every awaited launch, and hands those that have ended to as many workers as it takes for
// none to wait. The driver's callbacks cannot serve: they may not call CUDA, hold up their stream, and never
// come after a fault.
namespace weft::detail {
namespace {

constexpr std::chrono::seconds idle_worker_lifetime{2};
constexpr std::chrono::seconds patience_at_exit{1};

thread_local bool is_worker = false;

struct awaited {
  std::shared_ptr<const launch_state> launch;
  std::function<void()> next;
};

class completion_watcher {
public:
  completion_watcher() {
    std::thread([this] { watch(); }).detach();
  }

  void add(awaited entry) {
    const std::scoped_lock lock(mutex_);
    arrivals_.push_back(std::move(entry));
    arrived_.notify_one();
  }

  /// Lets the threads get out of CUDA before it is unloaded: a coroutine that has told `main` that it is done
  /// may still be destroying its program.
  void stop() {
    std::unique_lock lock(mutex_);
    exiting_ = true;
    quiet_.wait_for(lock, patience_at_exit, [&] { return busy_threads_ == (is_worker ? 1 : 0); });
  }

private:
  /// Runs `work` without the lock.
  template <class Work>
  void be_busy(std::unique_lock<std::mutex>& lock, const Work& work) {
    ++busy_threads_;
    lock.unlock();
    work();
    lock.lock();
    --busy_threads_;
    quiet_.notify_all();
  }

  void watch() {
    std::list<awaited> running;
    host_clock::time_point last_change;
    std::unique_lock lock(mutex_);
    while (!exiting_) {
      if (!arrivals_.empty())
        last_change = host_clock::now();
      running.splice(running.end(), arrivals_);
      std::list<awaited> ended;
      be_busy(lock, [&] { move_ended(running, ended); });
      if (!ended.empty())
        last_change = host_clock::now();
      ended_.splice(ended_.end(), ended);
      const bool all_served = find_workers();

      const auto has_news = [&] { return !arrivals_.empty(); };
      if (running.empty() && all_served)
        arrived_.wait(lock, has_news);
      else if (const auto pause = pause_after(host_clock::now() - last_change); pause.count() > 0)
        arrived_.wait_for(lock, pause, has_news);
      else
        be_busy(lock, [] { std::this_thread::yield(); });
    }
  }

  static void move_ended(std::list<awaited>& running, std::list<awaited>& ended) {
    for (auto entry = running.begin(); entry != running.end();)
      if (const auto polled = entry++; polled->launch->ready())
        ended.splice(ended.end(), running, polled);
  }

  /// Returns false if the system has no thread to give, and this has to be tried again.
  bool find_workers() {
    for (std::size_t count = ended_.size(); count > 0; --count)
      has_work_.notify_one();
    try {
      for (; idle_workers_ < ended_.size(); ++idle_workers_)
        std::thread([this] { work(); }).detach();
    } catch (const std::system_error&) {
      return false;
    }
    return true;
  }

  void work() {
    is_worker = true;
    std::unique_lock lock(mutex_);
    while (has_work_.wait_for(lock, idle_worker_lifetime, [&] { return !ended_.empty() && !exiting_; })) {
      std::list<awaited> taken;
      taken.splice(taken.end(), ended_, ended_.begin());
      --idle_workers_;
      be_busy(lock, [&] {
        taken.front().next();
        taken.clear();
      });
      ++idle_workers_;
    }
    --idle_workers_;
  }

  std::mutex mutex_;
  std::condition_variable arrived_;
  std::condition_variable has_work_;
  std::condition_variable quiet_;
  std::list<awaited> arrivals_;
  std::list<awaited> ended_;
  std::size_t idle_workers_ = 0;
  int busy_threads_ = 0;
  bool exiting_ = false;
};

/// Never destroyed, since its threads cannot be joined: a coroutine may block one for ever.
completion_watcher& shared_watcher() {
  static completion_watcher* const shared = [] {
    auto* const made = new completion_watcher;
    std::atexit([] { shared_watcher().stop(); });
    return made;
  }();
  return *shared;
}

} // namespace

void when_ended(std::shared_ptr<const launch_state> launch, std::function<void()> next) {
  shared_watcher().add({.launch = std::move(launch), .next = std::move(next)});
}

} // namespace weft::detail
