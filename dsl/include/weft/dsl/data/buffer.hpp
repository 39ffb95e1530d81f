#pragma once

#include <weft/dsl/core/device.hpp>
#include <weft/dsl/data/array.hpp>

#include <concepts>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <vector>

namespace weft {
namespace detail {

template <class R, class T>
concept host_range_of = requires(const R& range) {
  { *std::begin(range) } -> std::convertible_to<T>;
  std::size(range);
};

void check_replacement_size(index_t offered, index_t held);

/// An array that owns its memory.
template <class T, memory_space Space>
class owned_array : public array_ref<T> {
  static_assert(!std::is_const_v<T>,
                "weft: a buffer's elements cannot be const; pass it as array_ref<const T>");

public:
  /// `size` elements whose bytes are zero.
  template <std::integral Size>
  owned_array(device owner, Size size)
      : array_ref<T>(allocated_array(owner, static_cast<index_t>(size), sizeof(T), Space)) {}

  /// A copy of `values`.
  template <host_range_of<T> Range>
  owned_array(device owner, const Range& values) : owned_array(owner, std::size(values)) {
    copy_from(values);
  }
  owned_array(device owner, std::initializer_list<T> values) : owned_array(owner, values.size()) {
    copy_from(values);
  }

  /// Some compilers only warn of a list that narrows.
  template <class From>
    requires cuts_fraction<From, T> || may_not_fit<From, T>
  owned_array(device owner, std::initializer_list<From> values) : owned_array(owner, values.size()) {
    copy_from(values);
  }

  index_t size() const { return this->max_size(); }
  /// The address, which never changes.
  T* data() const {
    memory().check_shared();
    return static_cast<T*>(memory().data());
  }

  /// Copies the elements to the host. It waits for the launches in flight that write them, and throws the
  /// error of one that failed if nobody has seen that yet.
  std::vector<T> to_host() const {
    const auto count = static_cast<std::size_t>(size());
    if constexpr (std::is_same_v<T, bool>) {
      std::vector<unsigned char> bytes(count);
      memory().read(bytes.data(), count);
      return {bytes.begin(), bytes.end()};
    } else {
      std::vector<T> values(count);
      memory().read(values.data(), count * sizeof(T));
      return values;
    }
  }

  /// Replaces the elements with as many from the host. It waits for the launches in flight that use them.
  template <host_range_of<T> Range = std::initializer_list<T>>
  void copy_from(const Range& values) const {
    const std::size_t count = std::size(values);
    check_replacement_size(static_cast<index_t>(count), size());
    if constexpr (array_like<Range>) {
      // A pinned buffer, which a launch may still be writing.
      copy_from(values.to_host());
    } else if constexpr (requires {
                           { std::data(values) } -> std::same_as<const T*>;
                         }) {
      memory().write(static_cast<const void*>(std::data(values)), count * sizeof(T));
    } else {
      std::vector<std::conditional_t<std::is_same_v<T, bool>, unsigned char, T>> staged;
      staged.reserve(count);
      for (const auto& element : values)
        staged.push_back(without_loss<T>(element));
      memory().write(staged.data(), count * sizeof(T));
    }
  }

  template <class From>
    requires cuts_fraction<From, T> || may_not_fit<From, T>
  void copy_from(std::initializer_list<From> values) const {
    copy_from(span<const From>(values.begin(), values.size()));
  }

private:
  const storage& memory() const { return *value_of(*this)->memory; }
};

} // namespace detail

/// An array in a device's memory. A copy of the handle names the same elements, which last between launches
/// and for as long as a handle or a program names them.
template <class T>
class buffer : public detail::owned_array<T, detail::memory_space::device> {
public:
  using detail::owned_array<T, detail::memory_space::device>::owned_array;
};

/// A `buffer` in page-locked host memory, which the host indexes directly between launches. Unlike other
/// host memory, it can be copied inside loops and branches, and be an argument of any step.
template <class T>
class pinned_buffer : public detail::owned_array<T, detail::memory_space::pinned> {
public:
  using detail::owned_array<T, detail::memory_space::pinned>::owned_array;

  T* begin() const { return this->data(); }
  T* end() const { return this->data() + this->size(); }
};

} // namespace weft
