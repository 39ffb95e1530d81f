#pragma once

#include <weft/dsl/core/config.hpp>

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>

namespace weft::detail {

/// Takes an algorithm's GPU work twice: first only to add up its scratch, then to enqueue it. One description
/// serves both, so the two cannot disagree.
class recorder {
public:
  /// Measures. Nothing is enqueued, and `take` gives null pointers.
  explicit recorder(std::string_view name) : name_(name) {}
  recorder(std::string_view name, cudaStream_t stream, std::span<std::byte> scratch)
      : name_(name), stream_(stream), scratch_(scratch), recording_(true) {}

  std::size_t used() const { return used_; }

  /// Uninitialised scratch.
  template <class T>
  T* take(index_t count) {
    return static_cast<T*>(take_bytes(static_cast<std::size_t>(count) * sizeof(T)));
  }

  /// Runs `call(storage, bytes, stream)`, which passes the three on to one of CUB's device-wide functions.
  template <class Call>
  void run_cub(const Call& call) {
    std::size_t bytes = 0;
    check(call(nullptr, bytes, stream_));
    void* const storage = take_bytes(bytes);
    if (recording_)
      check(call(storage, bytes, stream_));
  }

  static constexpr int block_threads = 256;

  /// Runs a kernel that strides over at most `count` elements. It has at least one block.
  template <class... Parameters>
  void launch(void (*entry)(Parameters...), index_t count,
              std::type_identity_t<Parameters>... arguments) const {
    launch_blocks(entry, std::min(count / block_threads + 1, most_blocks), arguments...);
  }

  template <class... Parameters>
  void launch_blocks(void (*entry)(Parameters...), index_t blocks,
                     std::type_identity_t<Parameters>... arguments) const {
    void* parameters[] = {static_cast<void*>(std::addressof(arguments))...};
    launch_entry(reinterpret_cast<const void*>(entry), blocks, parameters);
  }

  void copy(void* to, const void* from, std::size_t bytes) const;

private:
  static constexpr index_t most_blocks = 4096;

  void* take_bytes(std::size_t bytes);
  void launch_entry(const void* entry, index_t blocks, void** parameters) const;
  void check(cudaError_t status) const;

  std::string_view name_;
  cudaStream_t stream_ = nullptr;
  std::span<std::byte> scratch_;
  std::size_t used_ = 0;
  bool recording_ = false;
};

} // namespace weft::detail
