#pragma once

#include <weft/dsl/core/config.hpp>
#include <weft/dsl/core/device.hpp>

#include <cstddef>
#include <memory>
#include <type_traits>
#include <vector>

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

/// Stands for one call of `batched`.
struct batch_mark {
  /// Whether its function is still running.
  bool is_open = true;
};

/// While it lives, the vars and buffers that this thread makes are private to the problems of one batch.
class batch_scope {
public:
  batch_scope();
  batch_scope(const batch_scope&) = delete;
  batch_scope& operator=(const batch_scope&) = delete;
  ~batch_scope();

  const std::shared_ptr<batch_mark>& mark() const { return mark_; }

private:
  std::shared_ptr<batch_mark> mark_ = std::make_shared<batch_mark>();
  const batch_scope* outer_;
};

/// What the storage of a batch's problem starts as.
struct private_contents {
  std::shared_ptr<const batch_mark> batch;
  index_t count = 0;
  std::size_t element_size = 0;
  /// Empty for zeros.
  std::vector<std::byte> bytes{};
};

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
  void initialise(const void* from, std::size_t bytes) const;

  /// The storage of a var or a buffer, which is private if a `batch_scope` is open.
  static std::shared_ptr<const storage> for_user(device owner, index_t count, std::size_t element_size,
                                                 memory_space space);

  /// Null unless it is private.
  const private_contents* privacy() const noexcept { return privacy_.get(); }
  /// Throws `usage_error` if it is private.
  void check_shared() const;

  /// Notes that a step takes this var by address, which it could keep for other steps.
  void expose() const noexcept { __atomic_store_n(&is_exposed_, true, __ATOMIC_RELAXED); }
  bool is_exposed() const noexcept { return __atomic_load_n(&is_exposed_, __ATOMIC_RELAXED); }

private:
  void remember(const void* from, std::size_t bytes) const;

  device owner_;
  memory_space space_;
  mutable bool is_exposed_ = false;
  std::unique_ptr<const allocation> memory_;
  std::unique_ptr<private_contents> privacy_;
};

using storage_ptr = std::shared_ptr<const storage>;

} // namespace weft::detail
