#pragma once

#include <weft/dsl/data/array.hpp>
#include <weft/dsl/syntax/parameter.hpp>

#include <concepts>

namespace weft {

/// An array that each launch chooses with `bind`. Steps cannot write a `slot<const T>`, which in return takes
/// arrays of const. A copy of the handle names the same slot.
template <class T>
class slot : public array_ref<T> {
public:
  /// It owns no memory. Kernels are shaped for `max_size` elements, so keep that near the largest array.
  template <std::integral Size>
  explicit slot(Size max_size, std::source_location declared = std::source_location::current())
      : array_ref<T>(detail::make_slot(static_cast<index_t>(max_size), sizeof(T), declared)) {}

  /// The size of the array that is bound, as a device scalar.
  detail::scalar<index_t> size() const {
    using namespace detail;
    return scalar<index_t>(derived(value_kind::size, data_type_of<index_t>(), {value_of(*this)}));
  }
};

} // namespace weft
