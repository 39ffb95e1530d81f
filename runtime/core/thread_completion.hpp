#pragma once

#include "runtime/core/completion.hpp"

#include <future>
#include <utility>

namespace weft::detail {

/// The end of an execution that a host thread carries out.
class thread_completion final : public completion {
public:
  explicit thread_completion(std::shared_future<void> result) : result_(std::move(result)) {}
  bool ready() const noexcept override {
    return result_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }
  void wait() const override { result_.get(); }

private:
  std::shared_future<void> result_;
};

/// Runs `work` on a new thread once `latest` and all of `after` have ended, and makes it the latest.
template <class Work>
std::unique_ptr<completion> start_after(std::shared_future<void>& latest, completion_list after, Work work) {
  if (latest.valid())
    after.push_back(std::make_shared<thread_completion>(latest));
  latest = std::async(std::launch::async, [work, after = std::move(after)]() mutable {
    for (const auto& earlier : std::exchange(after, {}))
      earlier->wait_quietly();
    work();
  });
  return std::make_unique<thread_completion>(latest);
}

} // namespace weft::detail
