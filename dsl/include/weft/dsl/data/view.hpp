#pragma once

#include <weft/dsl/data/array.hpp>

#include <concepts>
#include <type_traits>

namespace weft {

/// Memory that someone else owns and keeps alive while programs use it. On a GPU, pageable host memory can
/// only be one side of a `copy` outside loops and branches.
template <class T, std::integral Size>
array_ref<T> view(T* data, Size size) {
  return array_ref<T>(detail::constant_array(data, static_cast<index_t>(size), sizeof(T)));
}

/// The same for a container or span with `data()` and `size()`, such as `thrust::device_vector`.
template <class Range>
  requires(!array_like<std::remove_cvref_t<Range>>) && requires(Range& range) {
    range.data();
    range.size();
  }
auto view(Range&& range) {
  static_assert(std::is_lvalue_reference_v<Range> ||
                    std::is_trivially_copyable_v<std::remove_reference_t<Range>>,
                "weft: a view of a temporary container would dangle; keep the container in a variable");
  if constexpr (std::is_pointer_v<decltype(range.data())>)
    return weft::view(range.data(), range.size());
  else
    return weft::view(range.data().get(), range.size());
}

/// A buffer, or any other of weft's arrays, as itself. So the result keeps a buffer alive.
template <class T>
array_ref<T> view(const array_ref<T>& whole) {
  return whole;
}

} // namespace weft
