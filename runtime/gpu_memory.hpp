#pragma once

#include "runtime/cuda_objects.hpp"

#include <weft/dsl/device.hpp>

#include <map>
#include <mutex>
#include <vector>

namespace weft::detail {

/// One GPU's allocations and host transfers. cudaFree and cudaFreeHost wait for everything on the device,
/// which may be another program's endless loop, so it avoids them where it can. The GPU must be current.
class gpu_memory {
public:
  explicit gpu_memory(bool has_pools) : has_pools_(has_pools) {}

  void* allocate(std::size_t bytes, memory_space space);
  void release(void* data, std::size_t bytes, memory_space space) noexcept;
  void transfer(void* to, const void* from, std::size_t bytes) const;

private:
  void* allocate_pinned(std::size_t bytes);
  bool keep_spare(void* data, std::size_t bytes) noexcept;

  bool has_pools_;
  unique_stream stream_ = make_stream();
  std::mutex mutex_;
  /// Small pinned blocks that are free, by size.
  std::map<std::size_t, std::vector<void*>> spare_pinned_;
};

} // namespace weft::detail
