#pragma once

#include <weft/dsl/function/neighbourhood.hpp>

#include <cuda/std/array>
#include <cuda/std/mdspan>

#include <type_traits>
#include <utility>

// The `composite` parameters of arrays that have axes. Their parts start with the array, its extents, and any
// strides. Those that follow the step's extent go on with the reciprocal of each extent, and the position.
namespace weft {

/// A whole array with axes as a function sees it: that of `shaped`, and that of a window.
template <class T, int Rank>
using shaped_span = cuda::std::mdspan<T, cuda::std::dextents<index_t, Rank>>;
template <class T, int Rank>
using strided_span = cuda::std::mdspan<T, cuda::std::dextents<index_t, Rank>, cuda::std::layout_stride>;

namespace detail {

template <int Count, class... Made>
struct repeated_counts : repeated_counts<Count - 1, scalar_input<index_t>, Made...> {};
template <class... Made>
struct repeated_counts<0, Made...> : std::type_identity<parameter_list<Made...>> {};

template <int Count>
using count_parts = typename repeated_counts<Count>::type;

template <int Rank, bool Strided, class... Counts>
WEFT_DETAIL_INLINE grid_point<Rank> point_at(index_t position, Counts... counts) {
  const index_t given[] = {counts...};
  grid_point<Rank> made{};
  index_t stride = 1;
  WEFT_DETAIL_UNROLLED
  for (int axis = Rank - 1; axis >= 0; --axis) {
    made.extents[axis] = static_cast<axis_index<Rank>>(given[axis]);
    made.strides[axis] = Strided ? given[Rank + axis] : stride;
    stride *= given[axis];
  }
  made.locate(position, given + sizeof...(Counts) - Rank);
  return made;
}

template <class T, int Rank, bool Strided, class Counts = count_parts<(Strided ? 2 : 1) * Rank>>
struct whole_grid;

template <class T, int Rank, bool Strided, class... Counts>
struct whole_grid<T, Rank, Strided, parameter_list<Counts...>> {
  using whole = std::conditional_t<Strided, strided_span<T, Rank>, shaped_span<T, Rank>>;
  using parts = parameter_list<whole_array<T>, Counts...>;
  using assembled = const whole&;

  static WEFT_DETAIL_INLINE whole assemble(const span<T>& all, received<Counts>... counts) {
    if constexpr (Strided)
      return with_strides(all.data(), {counts...}, std::make_index_sequence<Rank>{});
    else
      return whole(all.data(), counts...);
  }

private:
  template <std::size_t... Axis>
  static WEFT_DETAIL_INLINE whole with_strides(T* data, const index_t (&counts)[2 * Rank],
                                               std::index_sequence<Axis...> /*all*/) {
    return whole(data, typename whole::mapping_type(typename whole::extents_type(counts[Axis]...),
                                                    cuda::std::array<index_t, Rank>{counts[Rank + Axis]...}));
  }
};

/// An element of a grid with strides. `T` is const for `in`.
template <class T, int Rank, class Counts = count_parts<3 * Rank>>
struct strided_element;

template <class T, int Rank, class... Counts>
struct strided_element<T, Rank, parameter_list<Counts...>> {
  using parts = parameter_list<whole_array<T>, Counts..., position_input>;
  using assembled = T&;

  /// An input is a copy, since the step may write the same element through another argument.
  static WEFT_DETAIL_INLINE std::conditional_t<std::is_const_v<T>, std::remove_const_t<T>, T&>
  assemble(const span<T>& all, received<Counts>... counts, index_t position) {
    return all.data()[point_at<Rank, true>(position, counts...).offset()];
  }
};

template <class T, int Rank, bool Strided, int Reach, class Counts = count_parts<(Strided ? 3 : 2) * Rank>>
struct neighbours_input;

template <class T, int Rank, bool Strided, int Reach, class... Counts>
struct neighbours_input<T, Rank, Strided, Reach, parameter_list<Counts...>> {
  using parts = parameter_list<whole_array<const T>, Counts..., position_input, scalar_input<boundary_rule>,
                               misfit_input>;
  using assembled = const neighbourhood<T, Rank>&;

  static WEFT_DETAIL_INLINE neighbourhood<T, Rank> assemble(const span<const T>& all,
                                                            received<Counts>... counts, index_t position,
                                                            boundary_rule rule,
                                                            const failure_place& too_far) {
    const grid_point<Rank> point = point_at<Rank, Strided>(position, counts...);
    return neighbourhood<T, Rank>({.centre = all.data() + (Strided ? point.offset() : position),
                                   .point = point,
                                   .rule = rule,
                                   .reach = Reach,
                                   .too_far = too_far});
  }
};

/// An element's index along one axis.
struct axis_input {
  using parts = parameter_list<position_input, scalar_input<index_t>, scalar_input<index_t>>;
  using assembled = index_t;

  static WEFT_DETAIL_INLINE index_t assemble(index_t position, index_t stride, index_t extent) {
    return position / stride % extent;
  }
};

template <class T, int Rank, class Counts>
inline constexpr bool is_element<strided_element<T, Rank, Counts>> = true;
template <class T, int Rank, bool Strided, int Reach, class Counts>
inline constexpr bool is_element<neighbours_input<T, Rank, Strided, Reach, Counts>> = true;
template <>
inline constexpr bool depends_on_position<axis_input> = true;

} // namespace detail
} // namespace weft
