#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <vector>

namespace weft::detail {

/// The error of a launch, until somebody has seen it. The launch, its program and the memory that it wrote
/// own it together. If it is still unseen when they are all gone, it writes a line to stderr.
class launch_failure {
public:
  /// `handles` lives while the launch has any.
  launch_failure(std::exception_ptr error, std::weak_ptr<const void> handles)
      : error_(std::move(error)), handles_(std::move(handles)) {}
  launch_failure(const launch_failure&) = delete;
  launch_failure& operator=(const launch_failure&) = delete;
  ~launch_failure();

  bool is_seen() const { return seen_; }

  /// Whether no handle is left through which its launch could be waited for.
  bool is_abandoned() const { return handles_.expired(); }

  const std::exception_ptr& error() const { return error_; }

  /// Returns whether the caller is the first to see it, and so has to throw it.
  bool mark_as_seen() { return !seen_.exchange(true); }

  /// Makes it stand for a later failure too.
  void add_repeat() { ++repeats_; }

private:
  std::exception_ptr error_;
  std::weak_ptr<const void> handles_;
  std::atomic<bool> seen_ = false;
  std::atomic<std::uint64_t> repeats_ = 0;
};

using failure_list = std::vector<std::shared_ptr<launch_failure>>;

/// The unseen failures of one program, oldest first. Any thread may use it.
class failure_log {
public:
  /// So that memory stays bounded, the last of this many abandoned failures stands for all later ones.
  static constexpr std::size_t most_abandoned = 64;

  std::shared_ptr<launch_failure> add(std::exception_ptr error, const std::weak_ptr<const void>& handles);

  /// Marks as seen the oldest unseen one that is abandoned or is `own`, and returns it, or else null.
  std::shared_ptr<launch_failure> see_next(const launch_failure* own);

private:
  std::mutex mutex_;
  failure_list failures_;
};

} // namespace weft::detail
