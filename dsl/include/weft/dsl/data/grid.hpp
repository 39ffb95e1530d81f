#pragma once

#include <weft/dsl/data/array.hpp>

#include <cuda/std/mdspan>

#include <array>
#include <type_traits>
#include <utility>

namespace weft {

template <class T, int Rank>
class strided_ref;

namespace detail {

/// Any integer scalar, in a list that has one for each axis.
struct axis_count {
  template <integer_scalar Count>
  axis_count(const Count& count) : source(index_value(count)) {}

  value_ptr source;
};

template <int Rank>
std::vector<value_ptr> values_in(const axis_count (&counts)[Rank]) {
  std::vector<value_ptr> all;
  for (const axis_count& count : counts)
    all.push_back(count.source);
  return all;
}

/// What arrays with axes have in common.
template <class T, int Rank, bool Strided>
class with_axes {
  static_assert(Rank >= 1 && Rank <= max_axes,
                "weft: an array has one to four axes; make one of two axes that follow each other");

public:
  explicit with_axes(grid_ptr source) : grid_(std::move(source)) {}
  // It has no move, so that it is never empty.
  with_axes(const with_axes&) = default;
  with_axes& operator=(const with_axes&) & = default;
  ~with_axes() = default;

  scalar<index_t> extent(int axis) const { return scalar<index_t>(extent_of(*grid_, axis)); }

  /// What has this index on the first axis. A row of a `shaped` matrix is a plain array.
  template <integer_scalar Index>
  auto row(const Index& index) const {
    static_assert(Rank > 1, "weft: an array with one axis has no rows; take an element with b[i]");
    const grid_ptr part = row_of(*grid_, index_value(index));
    if constexpr (Strided)
      return strided_ref<T, Rank - 1>(part);
    else if constexpr (Rank > 2)
      return shaped_ref<T, Rank - 1>(part);
    else
      return array_ref<T>(part->elements);
  }

  /// A box of the elements, as in `window({1, 1}, {rows - 2, columns - 2})`.
  strided_ref<T, Rank> window(const axis_count (&offsets)[Rank], const axis_count (&extents)[Rank]) const {
    return strided_ref<T, Rank>(window_of(*grid_, values_in(offsets), values_in(extents)));
  }

  friend const grid_ptr& grid_of(const with_axes& self) { return self.grid_; }

private:
  grid_ptr grid_;
};

template <class T, int Rank>
void as_strided(const strided_ref<T, Rank>&);

template <class A>
concept strided_like = requires(const A& candidate) { detail::as_strided(candidate); };

/// What a step can take element by element.
template <class A>
concept has_elements = array_like<A> || strided_like<A>;

} // namespace detail

/// An array with axes whose elements lie row by row, with no gaps. It also serves as a plain array.
template <class T, int Rank>
// NOLINTNEXTLINE(misc-multiple-inheritance): the elements and the axes are independent parts.
class shaped_ref : public array_ref<T>, public detail::with_axes<T, Rank, false> {
public:
  explicit shaped_ref(const detail::grid_ptr& source)
      : array_ref<T>(source->elements), shaped_ref::with_axes(source) {}

  template <class Element>
    requires std::is_same_v<const Element, T> && (!std::is_const_v<Element>)
  shaped_ref(const shaped_ref<Element, Rank>& source) : shaped_ref(grid_of(source)) {}

  /// The same elements with no axes.
  array_ref<T> flat() const { return *this; }
};

/// An array with axes that may have gaps, as a window has.
template <class T, int Rank>
class strided_ref : public detail::with_axes<T, Rank, true> {
public:
  using value_type = typename array_ref<T>::value_type;

  explicit strided_ref(detail::grid_ptr source) : strided_ref::with_axes(std::move(source)) {}

  template <class Element>
    requires std::is_same_v<const Element, T> && (!std::is_const_v<Element>)
  strided_ref(const strided_ref<Element, Rank>& source) : strided_ref(grid_of(source)) {}
};

/// The memory of an `mdspan`, which someone else owns: a `shaped_ref` for `layout_right`, and else a
/// `strided_ref`.
template <class T, class Extents, class Layout>
auto view(const cuda::std::mdspan<T, Extents, Layout>& whole) {
  constexpr int rank = static_cast<int>(Extents::rank());
  constexpr bool is_strided = !std::is_same_v<Layout, cuda::std::layout_right>;
  static_assert(Layout::template mapping<Extents>::is_always_strided(),
                "weft: this mdspan's layout has no strides; view its memory as a plain array");
  std::array<index_t, rank> extents{};
  std::array<index_t, is_strided ? rank : 0> strides{};
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    extents[axis] = static_cast<index_t>(whole.extent(axis));
    if constexpr (is_strided)
      strides[axis] = static_cast<index_t>(whole.stride(axis));
  }
  return std::conditional_t<is_strided, strided_ref<T, rank>, shaped_ref<T, rank>>(
      detail::view_grid(whole.data_handle(), sizeof(T), extents, strides));
}

} // namespace weft
