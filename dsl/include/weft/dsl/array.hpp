#pragma once

#include <weft/dsl/scalar.hpp>

#include <type_traits>
#include <utility>

namespace weft {

template <class T>
class array_ref;

namespace detail {

/// Elements of `T`, at the place that `Code` works out.
template <class T, class Code>
class array {
public:
  using value_type = std::remove_const_t<T>;

  explicit array(term data) : data_(std::move(data)) {}

  /// `count` elements from `offset` on. Device scalars are read each time a step uses the slice.
  template <integer_scalar Offset, integer_scalar Count>
  auto slice(const Offset& offset, const Count& count) const {
    if constexpr (is_leaf<Code> && !device_scalar<Offset> && !device_scalar<Count>)
      return array_ref<T>(
          host_slice(first_leaf(data_), static_cast<index_t>(offset), static_cast<index_t>(count)));
    else
      return array<T, sliced<value_type, Code, code_as<index_t, Offset>, code_as<index_t, Count>>>(
          slice_term(data_, term_as<index_t>(offset), term_as<index_t>(count)));
  }

  /// One element, as a scalar or as the target of `assign`.
  template <integer_scalar Index>
  auto operator[](const Index& index) const {
    term data = element_term(data_, term_as<index_t>(index));
    if constexpr (is_leaf<Code> && !device_scalar<Index>)
      check_index(*first_leaf(data_), static_cast<index_t>(index));
    else
      data.can_fail = true;
    return scalar<loaded<T, indexed<value_type, Code, code_as<index_t, Index>>>>(std::move(data));
  }

  friend const term& term_of(const array& self) { return self.data_; }

  array(const array&) = default;
  array(array&&) noexcept = default;
  ~array() = default;
  array& operator=(const array&) & = default;
  array& operator=(array&&) & noexcept = default;

  template <class Source>
  // NOLINTNEXTLINE(misc-unconventional-assign-operator): it never compiles.
  void operator=(Source&& /*source*/) && {
    static_assert(never<Source>, "weft: assigning to a slice is not a step; write copy(source, slice) or "
                                 "fill(slice, value) in the workflow");
  }

private:
  term data_;
};

template <class T, class Code>
array<T, Code> array_in(const array<T, Code>&);

/// The array as a single value, which needs `operations_for<Code>`.
template <class T, class Code>
value_ptr array_value(const array<T, Code>& source) {
  if constexpr (is_leaf<Code>)
    return first_leaf(term_of(source));
  else
    return computed_array(evaluation<Code>::type, term_of(source));
}

} // namespace detail

/// A `buffer`, a `view`, a `slot`, an `array_ref`, or a slice of one.
template <class A>
concept array_like = requires(const A& candidate) { detail::array_in(candidate); };

/// Any array of `T`, so that a function over arrays need not be a template. It keeps a buffer alive.
template <class T>
class array_ref : public detail::array<T, detail::leaf<detail::raw_array>> {
  static_assert(detail::storable<T>,
                "weft: an array holds a trivially copyable type aligned to at most 16 bytes");

public:
  explicit array_ref(detail::value_ptr source) : array_ref::array(detail::leaf_term(std::move(source))) {}

  template <class Element, class Code>
    requires std::is_same_v<Element, T> || std::is_same_v<const Element, T>
  array_ref(const detail::array<Element, Code>& source) : array_ref(erase(source)) {}

  array_ref(const array_ref&) = default;
  array_ref(array_ref&&) noexcept = default;
  ~array_ref() = default;

  /// A handle that has a name can be made to name another array.
  array_ref& operator=(const array_ref&) & = default;
  array_ref& operator=(array_ref&&) & noexcept = default;

  template <class Source>
  // NOLINTNEXTLINE(misc-unconventional-assign-operator): it never compiles.
  void operator=(Source&& source) && {
    static_cast<typename array_ref::array&&>(*this) = std::forward<Source>(source);
  }

  /// The number of elements, or the most there can be when the device or a launch decides it.
  index_t max_size() const { return first_leaf(term_of(*this))->capacity; }

private:
  template <class Element, class Code>
  static detail::value_ptr erase(const detail::array<Element, Code>& source) {
    using namespace detail;
    if constexpr (is_leaf<Code>)
      return array_value(source);
    else
      return computed_array(evaluation<Code>::type, term_of(source),
                            kernels_for<operations_for<Code>>::list());
  }
};

} // namespace weft
