#pragma once

#include <weft/dsl/core/config.hpp>

#include <cuda_runtime_api.h>

#include <cstdint>
#include <span>
#include <utility>

// Which thread block takes which tile.
namespace weft::detail {

/// A number for each axis. The last axis is the one whose neighbours are adjacent in memory.
template <int Rank>
struct axes {
  index_t along[Rank];

  WEFT_DETAIL_INLINE index_t product() const {
    index_t all = 1;
    for (const index_t one : along)
      all *= one;
    return all;
  }

  /// As extents: whether none is negative, and every element's position fits an `index_t`.
  WEFT_DETAIL_INLINE bool is_valid() const {
    double all = 1;
    for (const index_t one : along) {
      if (one < 0)
        return false;
      all *= static_cast<double>(one > 0 ? one : 1);
    }
    return all <= 0x1p62;
  }

  /// As extents: the coordinates of the element at `position`.
  WEFT_DETAIL_INLINE axes locate(index_t position) const {
    axes found{};
    for (int axis = Rank - 1; axis > 0; --axis) {
      found.along[axis] = position % along[axis];
      position /= along[axis];
    }
    found.along[0] = position;
    return found;
  }
};

/// A grid with a block for each of `counts` tiles: the last axis along x, and the others along y and then z.
/// It has at least one block, and may have spare ones. Throws `usage_error` if CUDA has no such grid.
dim3 grid_for_tiles(std::span<const index_t> counts);

/// On the CPU, gives each number below `count` once: in order if `random` is zero, and otherwise in an order
/// drawn from it, which changes it.
class visit_order {
public:
  visit_order(index_t count, std::uint64_t& random);

  index_t next() {
    const index_t taken = current_;
    current_ += current_ < count_ - step_ ? step_ : step_ - count_;
    return taken;
  }

private:
  index_t count_;
  index_t current_ = 0;
  index_t step_ = 1;
};

} // namespace weft::detail
