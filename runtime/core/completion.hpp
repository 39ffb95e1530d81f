#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <vector>

namespace weft::detail {

/// The end of some work, such as one execution of a graph.
class completion {
public:
  virtual ~completion() = default;

  /// True also when `wait` would throw.
  virtual bool ready() const noexcept = 0;

  virtual void wait() const = 0;

  /// What a stream can wait for, or null if only the host can wait.
  virtual cudaEvent_t event() const noexcept { return nullptr; }

  /// Whether the GPU has been reset, which took the work and its result with it.
  virtual bool is_lost() const noexcept { return false; }

  /// For other work that only has to follow this, whether or not it failed.
  void wait_quietly() const noexcept {
    try {
      wait();
    } catch (...) { // NOLINT(bugprone-empty-catch): the work's own launch reports it.
    }
  }
};

using completion_list = std::vector<std::shared_ptr<const completion>>;

} // namespace weft::detail
