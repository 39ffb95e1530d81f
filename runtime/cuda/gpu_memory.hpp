#pragma once

#include "runtime/cuda/cuda_objects.hpp"

#include <weft/dsl/core/device.hpp>

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace weft::detail {

/// One GPU's allocations and host copies, until it is reset. cudaFree and cudaFreeHost wait for everything on
/// the device, which may be another program's endless loop, so it avoids them where it can.
class gpu_memory : public std::enable_shared_from_this<gpu_memory> {
public:
  /// That of the GPU's present primary context.
  static std::shared_ptr<gpu_memory> of(int ordinal);

  /// The primary context must be in scope.
  explicit gpu_memory(int ordinal);

  std::unique_ptr<allocation> allocate(std::size_t bytes, memory_space space);

private:
  class block;
  class device_allocation;

  struct dropped_block {
    void* data;
    std::size_t bytes;
    memory_space space;
  };

  void* allocate_pinned(std::size_t bytes);
  /// In a host function, it leaves the memory for the next call of this or of `allocate` from elsewhere.
  void release(void* data, std::size_t bytes, memory_space space) noexcept;
  void release_put_off() noexcept;
  bool keep_spare(void* data, std::size_t bytes) noexcept;

  /// Copies after the calling thread's earlier work on the legacy stream and on its per-thread stream.
  void copy_in_order(void* to, const void* from, std::size_t bytes);

  int ordinal_;
  gpu_context context_ = gpu_context::in_scope();
  bool has_pools_;
  /// For work on memory that nothing else uses.
  unique_stream stream_ = make_stream();
  std::mutex mutex_;
  /// Blocking streams that no copy is using. Each has its own, so that none waits for another thread's.
  std::list<unique_stream> spare_streams_;
  /// Small pinned blocks that are free, by size.
  std::map<std::size_t, std::vector<void*>> spare_pinned_;
  std::vector<dropped_block> put_off_;
};

} // namespace weft::detail
