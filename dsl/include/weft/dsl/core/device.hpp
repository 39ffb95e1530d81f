#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

namespace weft {
namespace detail {

enum class memory_space : std::uint8_t { device, pinned };

/// Memory of a device. Its copies return when they are complete.
class allocation {
public:
  virtual ~allocation() = default;

  virtual void* data() const noexcept = 0;

  /// False once the device has been reset.
  virtual bool exists() const noexcept { return true; }

  /// These two take effect after all that the calling thread has done to the memory.
  virtual void read(void* to, std::size_t bytes) const = 0;
  virtual void write(const void* from, std::size_t bytes) const = 0;

  /// For memory that nothing has used yet, and so waits for nothing.
  virtual void initialise(const void* from, std::size_t bytes) const = 0;
};

/// What storage handles need from a device. The runtime implements it, so that this layer calls no CUDA.
class memory_backend {
public:
  virtual ~memory_backend() = default;

  virtual std::string name() const = 0;
  /// The CUDA ordinal, or -1 for the CPU.
  virtual int ordinal() const noexcept = 0;
  /// Zeroed memory, ready for use on any stream.
  virtual std::unique_ptr<allocation> allocate(std::size_t bytes, memory_space space) = 0;
};

} // namespace detail

/// Where data lives and programs run. A cheap value, from `gpu()`, `cpu()` or `best_device()`.
class device {
public:
  explicit device(detail::memory_backend& backend) noexcept : backend_(&backend) {}

  /// Such as "gpu 0 (NVIDIA H100 80GB HBM3)" or "cpu".
  std::string name() const { return backend_->name(); }
  bool is_gpu() const noexcept { return ordinal() >= 0; }
  /// The CUDA ordinal, or -1 for the CPU.
  int ordinal() const noexcept { return backend_->ordinal(); }

  friend bool operator==(const device&, const device&) = default;
  friend detail::memory_backend& backend_of(const device& owner) noexcept { return *owner.backend_; }

private:
  detail::memory_backend* backend_;
};

} // namespace weft
