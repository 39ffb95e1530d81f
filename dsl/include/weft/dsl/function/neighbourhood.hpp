#pragma once

#include <weft/dsl/core/numbers.hpp>
#include <weft/dsl/function/binding.hpp>

#include <cstdint>
#include <new>
#include <type_traits>

namespace weft {

/// What lies past the edge of a grid: elements whose bytes are zero, the nearest element, or the opposite
/// side.
enum class boundary_rule : std::uint8_t { zero, clamp, periodic };

namespace detail {

/// `periodic`, for a copy of a grid that has the opposite rows before its first row and after its last.
inline constexpr auto periodic_by_halos = boundary_rule{3};

/// 32 bits are much quicker on a GPU, and only a grid with one axis may need more.
template <int Rank>
using axis_index = std::conditional_t<Rank == 1, index_t, int>;

WEFT_DETAIL_INLINE std::uint64_t high_product(std::uint64_t left, std::uint64_t right) {
#ifdef __CUDA_ARCH__
  return __umul64hi(left, right);
#else
  return static_cast<std::uint64_t>(__uint128_t{left} * right >> 64U);
#endif
}

/// One element of a grid.
template <int Rank>
struct grid_point {
  axis_index<Rank> extents[Rank];
  /// In elements.
  index_t strides[Rank];
  axis_index<Rank> indices[Rank];

  /// Finds the indices of `position`, which counts row by row. The assembler keeps a division even by a
  /// constant, so each extent comes with the largest word divided by it. That gives a quotient which is at
  /// most one too small.
  WEFT_DETAIL_INLINE void locate(index_t position, const index_t* reciprocals) {
    auto rest = static_cast<std::uint64_t>(position);
    WEFT_DETAIL_UNROLLED
    for (int axis = Rank - 1; axis > 0; --axis) {
      const auto extent = static_cast<unsigned>(extents[axis]);
      const std::uint64_t quotient = high_product(rest, static_cast<std::uint64_t>(reciprocals[axis]));
      const unsigned left = static_cast<unsigned>(rest) - static_cast<unsigned>(quotient) * extent;
      indices[axis] = static_cast<int>(left < extent ? left : left - extent);
      rest = quotient + (left < extent ? 0 : 1);
    }
    indices[0] = static_cast<axis_index<Rank>>(rest);
  }

  WEFT_DETAIL_INLINE index_t offset() const {
    index_t total = 0;
    WEFT_DETAIL_UNROLLED
    for (int axis = 0; axis < Rank; ++axis)
      total += indices[axis] * strides[axis];
    return total;
  }
};

template <class T, int Rank>
struct stencil_place {
  const T* centre;
  grid_point<Rank> point;
  boundary_rule rule;
  int reach;
  /// Where the CPU tells of a read past the reach.
  failure_place too_far;
};

} // namespace detail

/// What a function receives for `neighbours<Reach>(grid, rule)`. It is valid during that call only.
template <class T, int Rank>
class neighbourhood {
public:
  WEFT_DETAIL_INLINE explicit neighbourhood(const detail::stencil_place<T, Rank>& place) : place_(place) {}

  /// The element that is this far from the function's own along each axis. An offset past the reach is a
  /// `device_error` on `cpu()`, and undefined on a GPU.
  template <class... Offsets>
  WEFT_DETAIL_INLINE T operator()(Offsets... offsets) const {
    static_assert(sizeof...(Offsets) == Rank && (detail::whole_number<Offsets> && ...),
                  "weft: a neighbourhood takes one integer offset for each axis, as in at(-1, 0)");
    const index_t wanted[] = {static_cast<index_t>(offsets)...};
    bool exists = true;
    index_t distance = 0;
    WEFT_DETAIL_UNROLLED
    for (int axis = 0; axis < Rank; ++axis)
      if (wanted[axis] != 0)
        distance +=
            move_along(axis, wanted[axis], exists) * (place_.point.strides[axis] * index_t{sizeof(T)});
    detail::room_for<T> found;
    memset(found.bytes, 0, sizeof found);
    if (exists)
      ::new (static_cast<void*>(found.values))
          T(*reinterpret_cast<const T*>(reinterpret_cast<const char*>(place_.centre) + distance));
    return found.values[0];
  }

  /// The index of the function's own element along `axis`, and the grid's extent there.
  WEFT_DETAIL_INLINE index_t index(int axis) const { return place_.point.indices[axis]; }
  WEFT_DETAIL_INLINE index_t extent(int axis) const { return place_.point.extents[axis]; }

private:
  using count = detail::axis_index<Rank>;

  /// It chooses without branches, so that the loads of all neighbours can be in flight together.
  WEFT_DETAIL_INLINE count move_along(int axis, index_t wanted, bool& exists) const {
#ifndef __CUDA_ARCH__
    if (wanted < -place_.reach || wanted > place_.reach) {
      *place_.too_far.stamp = place_.too_far.launch;
      return 0;
    }
#endif
    auto offset = static_cast<count>(wanted);
    if (axis == 0 && place_.rule == detail::periodic_by_halos)
      return offset;
    const count own = place_.point.indices[axis];
    const count size = place_.point.extents[axis];
    if (place_.reach > 1 && size < place_.reach && place_.rule >= boundary_rule::periodic)
      offset %= size;
    const bool is_outside = offset < 0 ? own < -offset : own >= size - offset;
    const count to_edge = offset < 0 ? -own : size - 1 - own;
    const count wrapped = offset < 0 ? offset + size : offset - size;
    const bool is_zero = place_.rule == boundary_rule::zero;
    exists = exists && !(is_outside && is_zero);
    const count instead = place_.rule == boundary_rule::clamp ? to_edge : wrapped;
    return is_outside && !is_zero ? instead : offset;
  }

  detail::stencil_place<T, Rank> place_;
};

} // namespace weft
