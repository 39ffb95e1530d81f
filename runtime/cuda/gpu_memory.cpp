#include "runtime/cuda/gpu_memory.hpp"

#include "runtime/core/host_errors.hpp"
#include "runtime/core/ordered_allocation.hpp"
#include "runtime/cuda/event_completion.hpp"
#include "runtime/cuda/gpu_target.hpp"

#include <fmt/format.h>

#include <bit>
#include <cstring>
#include <string>
#include <utility>

namespace weft::detail {
namespace {

constexpr std::size_t largest_spare = std::size_t{1} << 20;

std::string allocating(std::size_t bytes, const char* kind) {
  return fmt::format("allocating {} bytes of {}", bytes, kind);
}

void copy_on(cudaStream_t stream, void* to, const void* from, std::size_t bytes) {
  constexpr std::string_view copying = "copying between the host and the device";
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), copying);
  check(cudaStreamSynchronize(stream), copying);
}

struct known_memory {
  std::mutex mutex;
  std::map<int, std::shared_ptr<gpu_memory>> by_ordinal;
  /// A reset frees all memory but a pool's. What has been dropped since waits here for a context to free it
  /// in.
  std::map<int, std::vector<void*>> left_in_pool;
};

/// Never destroyed, so that a static buffer can still give its memory back.
known_memory& shared_memory_of_gpus() {
  static auto* const shared = new known_memory;
  return *shared;
}

} // namespace

class gpu_memory::block {
public:
  block(std::shared_ptr<gpu_memory> from, void* address, std::size_t size, memory_space where)
      : owner(std::move(from)), data(address), bytes(size), space(where) {}
  block(block&& other) noexcept = default;
  block& operator=(block&&) = delete;

  ~block() {
    if (owner)
      owner->release(data, bytes, space);
  }

  std::shared_ptr<gpu_memory> owner;
  void* data;
  std::size_t bytes;
  memory_space space;
};

class gpu_memory::device_allocation final : public ordered_allocation {
public:
  explicit device_allocation(block memory)
      : ordered_allocation(memory.data, memory.bytes, memory.space), memory_(std::move(memory)) {}

  bool exists() const noexcept override { return memory_.owner->context_.exists(); }

  void initialise(const void* from, std::size_t bytes) const override {
    const context_scope scope(memory_.owner->context_);
    copy_on(memory_.owner->stream_.get(), data(), from, bytes);
  }

private:
  void transfer(void* to, const void* from, std::size_t bytes) const override {
    memory_.owner->copy_in_order(to, from, bytes);
  }

  block memory_;
};

std::shared_ptr<gpu_memory> gpu_memory::of(int ordinal) {
  const gpu_context context = gpu_context::primary(ordinal);
  known_memory& known = shared_memory_of_gpus();
  std::unique_lock lock(known.mutex);
  std::shared_ptr<gpu_memory>& latest = known.by_ordinal[ordinal];
  if (!latest || latest->context_ != context)
    latest = in_context(context, [&] { return std::make_shared<gpu_memory>(ordinal); });
  std::shared_ptr<gpu_memory> found = latest;
  const std::vector<void*> left = std::exchange(known.left_in_pool[ordinal], {});
  lock.unlock();
  for (void* const data : left)
    found->release(data, 0, memory_space::device);
  return found;
}

gpu_memory::gpu_memory(int ordinal)
    : ordinal_(ordinal), has_pools_(device_attribute(cudaDevAttrMemoryPoolsSupported, ordinal) != 0) {}

std::unique_ptr<allocation> gpu_memory::allocate(std::size_t bytes, memory_space space) {
  release_put_off();
  return std::make_unique<device_allocation>(in_context(context_, [&] {
    if (space == memory_space::pinned)
      return block(shared_from_this(), std::memset(allocate_pinned(bytes), 0, bytes), bytes, space);
    void* data = nullptr;
    check(has_pools_ ? cudaMallocAsync(&data, bytes, stream_.get()) : cudaMalloc(&data, bytes),
          allocating(bytes, "device memory"));
    block made(shared_from_this(), data, bytes, space);
    check(cudaMemsetAsync(data, 0, bytes, stream_.get()), "clearing new memory");
    check(cudaStreamSynchronize(stream_.get()), "clearing new memory");
    return made;
  }));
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

void gpu_memory::release(void* data, std::size_t bytes, memory_space space) noexcept try {
  // A free may wait for the kernel that is waiting for this thread.
  if (in_host_step) {
    const std::scoped_lock lock(mutex_);
    put_off_.push_back({.data = data, .bytes = bytes, .space = space});
    return;
  }
  release_put_off();
  if (!context_.exists()) {
    known_memory& known = shared_memory_of_gpus();
    const std::scoped_lock lock(known.mutex);
    if (space == memory_space::device && has_pools_)
      known.left_in_pool[ordinal_].push_back(data);
    return;
  }
  const context_scope scope(context_);
  if (space == memory_space::device) {
    ignore_failure(has_pools_ ? cudaFreeAsync(data, stream_.get()) : cudaFree(data));
    // The pool gives memory back to the device only when its stream is waited for.
    ignore_failure(cudaStreamSynchronize(stream_.get()));
  } else if (bytes > largest_spare || !keep_spare(data, bytes)) {
    ignore_failure(cudaFreeHost(data));
  }
} catch (const std::exception&) { // NOLINT(bugprone-empty-catch): with no room for its address, it stays.
}

void gpu_memory::release_put_off() noexcept {
  std::unique_lock lock(mutex_);
  const std::vector<dropped_block> dropped = std::exchange(put_off_, {});
  lock.unlock();
  for (const auto& [data, bytes, space] : dropped)
    release(data, bytes, space);
}

bool gpu_memory::keep_spare(void* data, std::size_t bytes) noexcept try {
  const std::scoped_lock lock(mutex_);
  spare_pinned_[std::bit_ceil(bytes)].push_back(data);
  return true;
} catch (const std::exception&) {
  return false;
}

void gpu_memory::copy_in_order(void* to, const void* from, std::size_t bytes) {
  // Each context has default streams of its own.
  const gpu_context caller = gpu_context::of_caller(ordinal_);
  const context_scope scope(caller);
  if (const auto earlier = end_of_thread_stream())
    earlier->wait();
  if (caller != context_) {
    copy_on(make_stream(cudaStreamDefault).get(), to, from, bytes);
    return;
  }
  std::unique_lock lock(mutex_);
  std::list<unique_stream> own;
  if (!spare_streams_.empty())
    own.splice(own.end(), spare_streams_, spare_streams_.begin());
  lock.unlock();
  if (own.empty())
    own.push_back(make_stream(cudaStreamDefault));
  const auto give_back = [&](std::list<unique_stream>* used) {
    lock.lock();
    spare_streams_.splice(spare_streams_.begin(), *used);
  };
  const std::unique_ptr<std::list<unique_stream>, decltype(give_back)> borrowed(&own, give_back);
  copy_on(own.front().get(), to, from, bytes);
}

} // namespace weft::detail
