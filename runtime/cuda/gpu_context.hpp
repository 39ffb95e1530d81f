#pragma once

#include "runtime/cuda/driver.hpp"

#include <cuda_runtime_api.h>

#include <future>
#include <optional>

// Every CUDA call of weft's is made in a `context_scope`, which keeps it from disturbing other code.
namespace weft::detail {

/// A context of one GPU, for as long as that GPU is not reset.
class gpu_context {
public:
  gpu_context() = default;

  /// Makes it if need be, and no context on any other GPU.
  static gpu_context primary(int ordinal);

  /// The calling thread's if that is on this GPU, as a green context may be, and else the primary one.
  static gpu_context of_caller(int ordinal);

  /// That of the innermost `context_scope`, or none.
  static gpu_context in_scope() noexcept;

  /// The primary context of the same GPU, which outlives any other.
  gpu_context as_primary() const noexcept;

  int ordinal() const noexcept { return ordinal_; }
  CUcontext handle() const noexcept { return handle_; }

  /// False after `cudaDeviceReset`, and while the process exits. All that it held is then gone.
  bool exists() const noexcept;

  friend bool operator==(const gpu_context&, const gpu_context&) = default;

private:
  CUcontext handle_ = nullptr;
  int ordinal_ = 0;
  CUcontext primary_ = nullptr;
  /// A reset keeps the primary context's handle, and changes this.
  unsigned long long primary_id_ = 0;
};

/// Sets which captures this thread's calls can break. In the default mode, allocating, freeing or waiting
/// breaks any that is running in the global mode, on any thread.
class capture_mode_scope {
public:
  explicit capture_mode_scope(CUstreamCaptureMode mode) noexcept;
  capture_mode_scope(const capture_mode_scope&) = delete;
  capture_mode_scope& operator=(const capture_mode_scope&) = delete;
  ~capture_mode_scope();

private:
  CUstreamCaptureMode other_;
  bool entered_;
};

/// Makes a context current, in the mode that breaks no capture. The caller gets back its own, or none.
class context_scope {
public:
  explicit context_scope(const gpu_context& context) noexcept;
  context_scope(const context_scope&) = delete;
  context_scope& operator=(const context_scope&) = delete;
  ~context_scope();

private:
  gpu_context context_;
  const gpu_context* outer_;
  CUcontext previous_;
  std::optional<capture_mode_scope> relaxed_{std::in_place, CU_STREAM_CAPTURE_MODE_RELAXED};
};

/// Runs `work` in a `context_scope`, where it may make calls that fail, and may read CUDA's last error, as
/// CUB does. That error belongs to the thread and cannot be put back, so if one is pending another thread
/// works.
template <class Work>
auto in_context(const gpu_context& context, const Work& work) {
  const auto scoped = [&] {
    const context_scope scope(context);
    return work();
  };
  return cudaPeekAtLastError() == cudaSuccess ? scoped() : std::async(std::launch::async, scoped).get();
}

} // namespace weft::detail
