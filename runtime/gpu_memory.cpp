#include "runtime/gpu_memory.hpp"

#include <bit>
#include <cstring>
#include <string>

namespace weft::detail {
namespace {

constexpr std::size_t largest_spare = std::size_t{1} << 20;

std::string allocating(std::size_t bytes, const char* kind) {
  return "allocating " + std::to_string(bytes) + " bytes of " + kind;
}

} // namespace

void* gpu_memory::allocate(std::size_t bytes, memory_space space) {
  if (space == memory_space::pinned)
    return std::memset(allocate_pinned(bytes), 0, bytes);
  void* data = nullptr;
  check(has_pools_ ? cudaMallocAsync(&data, bytes, stream_.get()) : cudaMalloc(&data, bytes),
        allocating(bytes, "device memory"));
  try {
    check(cudaMemsetAsync(data, 0, bytes, stream_.get()), "clearing new memory");
    check(cudaStreamSynchronize(stream_.get()), "clearing new memory");
  } catch (...) {
    release(data, bytes, space);
    throw;
  }
  return data;
}

void* gpu_memory::allocate_pinned(std::size_t bytes) {
  if (bytes <= largest_spare) {
    bytes = std::bit_ceil(bytes);
    const std::scoped_lock lock(mutex_);
    if (std::vector<void*>& spare = spare_pinned_[bytes]; !spare.empty()) {
      void* const data = spare.back();
      spare.pop_back();
      return data;
    }
  }
  void* data = nullptr;
  check(cudaHostAlloc(&data, bytes, cudaHostAllocPortable | cudaHostAllocMapped),
        allocating(bytes, "pinned host memory"));
  return data;
}

void gpu_memory::release(void* data, std::size_t bytes, memory_space space) noexcept {
  if (space == memory_space::device) {
    ignore_failure(has_pools_ ? cudaFreeAsync(data, stream_.get()) : cudaFree(data));
    // The pool gives memory back to the device only when its stream is waited for.
    ignore_failure(cudaStreamSynchronize(stream_.get()));
  } else if (bytes > largest_spare || !keep_spare(data, bytes)) {
    ignore_failure(cudaFreeHost(data));
  }
}

bool gpu_memory::keep_spare(void* data, std::size_t bytes) noexcept try {
  const std::scoped_lock lock(mutex_);
  spare_pinned_[std::bit_ceil(bytes)].push_back(data);
  return true;
} catch (const std::exception&) {
  return false;
}

void gpu_memory::transfer(void* to, const void* from, std::size_t bytes) const {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_.get()),
        "copying between the host and the device");
  check(cudaStreamSynchronize(stream_.get()), "copying between the host and the device");
}

} // namespace weft::detail
