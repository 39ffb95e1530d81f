#include "runtime/faults/heap.hpp"

#include <atomic>
#include <cstdlib>
#include <new>

namespace {

constinit std::atomic<std::int64_t> live_blocks = 0;
constinit std::atomic<std::int64_t> bytes_requested = 0;

} // namespace

std::int64_t weft::testing::live_heap_blocks() { return live_blocks; }
std::int64_t weft::testing::heap_bytes_requested() { return bytes_requested; }

// Inlined, these would make the compiler warn that `free` does not match `new`.
[[gnu::noinline]] void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  void* const block = std::malloc(size == 0 ? 1 : size);
  live_blocks += block != nullptr ? 1 : 0;
  bytes_requested += static_cast<std::int64_t>(size);
  return block;
}

[[gnu::noinline]] void* operator new(std::size_t size) {
  if (void* const block = operator new(size, std::nothrow))
    return block;
  throw std::bad_alloc();
}

[[gnu::noinline]] void operator delete(void* block) noexcept {
  live_blocks -= block != nullptr ? 1 : 0;
  std::free(block);
}

void operator delete(void* block, std::size_t /*size*/) noexcept { operator delete(block); }
