#pragma once

#include <weft/dsl/config.hpp>
#include <weft/dsl/device.hpp>

#include <cstddef>
#include <memory>
#include <type_traits>

namespace weft::detail {

/// Scalars move between memory and a kernel in words of this size, so their storage is padded to it.
inline constexpr std::size_t word_size = 8;
inline constexpr std::size_t max_alignment = 16;
inline constexpr std::size_t scratch_alignment = 256;

constexpr std::size_t round_up(std::size_t size, std::size_t multiple) {
  return (size + multiple - 1) / multiple * multiple;
}

/// A type whose values can live on a device.
template <class T>
concept storable = std::is_trivially_copyable_v<T> && !std::is_array_v<T> && alignof(T) <= max_alignment;

/// One allocation, shared by the handles and the programs that name it.
class storage {
public:
  storage(device owner, index_t count, std::size_t element_size, memory_space space);

  device owner() const noexcept { return owner_; }
  void* data() const noexcept { return memory_->data(); }
  memory_space space() const noexcept { return space_; }

  /// Whether the device has not been reset since this was made.
  bool exists() const noexcept { return memory_->exists(); }

  /// Throws `usage_error` unless it `exists`.
  void check_exists() const;

  void read(void* to, std::size_t bytes) const;
  void write(const void* from, std::size_t bytes) const;
  void initialise(const void* from, std::size_t bytes) const { memory_->initialise(from, bytes); }

private:
  device owner_;
  memory_space space_;
  std::unique_ptr<const allocation> memory_;
};

using storage_ptr = std::shared_ptr<const storage>;

} // namespace weft::detail
