#pragma once

#include <weft/dsl/scalar/scalar.hpp>
#include <weft/dsl/syntax/grid_value.hpp>

#include <type_traits>
#include <utility>

namespace weft {
namespace detail {

/// `b[i]`. `T` is const where the array is.
template <class T>
class element : public scalar<std::remove_const_t<T>> {
public:
  explicit element(value_ptr source) : element::scalar(std::move(source)) {}

  element(const element&) = default;
  ~element() = default;

  // NOLINTBEGIN(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment): they never compile.
  void operator=(const element& /*other*/) const { refuse_assignment(); }

  template <class Source>
  void operator=(const Source& /*source*/) const {
    refuse_assignment();
  }
  // NOLINTEND(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment)

private:
  static void refuse_assignment() {
    static_assert(never<T>, "weft: assigning to b[i] is not a step; write assign(b[i], value) in the "
                            "workflow, or b.copy_from(...) on the host");
  }
};

} // namespace detail

template <class T, int Rank>
class shaped_ref;

/// Any array of `T`, so that a function over arrays need not be a template. It keeps a buffer alive.
template <class T>
class array_ref : public detail::value_holder {
  static_assert(detail::storable<T>,
                "weft: an array holds a trivially copyable type aligned to at most 16 bytes");

public:
  using value_type = std::remove_const_t<T>;

  explicit array_ref(detail::value_ptr source) : value_holder(std::move(source)) {}

  template <class Element>
    requires std::is_same_v<const Element, T> && (!std::is_const_v<Element>)
  array_ref(const array_ref<Element>& source) : value_holder(source) {}

  array_ref(const array_ref&) = default;
  ~array_ref() = default;

  /// A handle that has a name can be made to name another array.
  array_ref& operator=(const array_ref&) & = default;

  template <class Source>
  // NOLINTNEXTLINE(misc-unconventional-assign-operator): it never compiles.
  void operator=(Source&& /*source*/) && {
    static_assert(detail::never<Source>,
                  "weft: assigning to a slice is not a step; write copy(source, slice) or "
                  "fill(slice, value) in the workflow");
  }

  /// `count` elements from `offset` on. Device scalars are read each time a step uses the slice.
  template <detail::integer_scalar Offset, detail::integer_scalar Count>
  array_ref slice(const Offset& offset, const Count& count) const {
    return array_ref(
        detail::slice_of(value_of(*this), detail::index_value(offset), detail::index_value(count)));
  }

  /// The same elements with up to four axes, row by row. The product of the extents has to be the size.
  template <detail::integer_scalar... Extents>
  shaped_ref<T, sizeof...(Extents)> shaped(const Extents&... extents) const {
    return shaped_ref<T, sizeof...(Extents)>(
        detail::shape_array(value_of(*this), {detail::index_value(extents)...}));
  }

  /// One element, as a scalar or as the target of `assign`.
  template <detail::integer_scalar Index>
  detail::element<T> operator[](const Index& index) const {
    return detail::element<T>(
        detail::element_of(value_of(*this), detail::index_value(index), detail::data_type_of<value_type>()));
  }

  /// The number of elements, or the most there can be when the device or a launch decides it.
  index_t max_size() const { return value_of(*this)->capacity; }
};

namespace detail {

template <class T>
void as_array(const array_ref<T>&);

} // namespace detail

/// A `buffer`, a `view`, a `slot`, an `array_ref`, or a slice of one.
template <class A>
concept array_like = requires(const A& candidate) { detail::as_array(candidate); };

} // namespace weft
