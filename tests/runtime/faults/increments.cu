#include "runtime/faults/increments.hpp"

#include <weft/weft.hpp>

#ifndef WEFT_TEST_CODE
#define WEFT_TEST_CODE own_code
#endif

namespace weft::testing::WEFT_TEST_CODE {
namespace {

using strip = tile_block<tile_shape<128>>;

WEFT_FN void increment_one(int* __restrict__ to, const int* __restrict__ from, index_t i, index_t size) {
  to[i] = from[size - 1 - i] + 1;
}

__global__ void increment_all(int* __restrict__ to, const int* __restrict__ from, index_t size) {
  if (const index_t i = index_t{blockIdx.x} * blockDim.x + threadIdx.x; i < size)
    increment_one(to, from, i, size);
}

struct incrementer {
  static constexpr bool runs_on_cpu = true;

  WEFT_FN void operator()(index_t i, span<int> to, span<const int> from) const {
    increment_one(to.data(), from.data(), i, static_cast<index_t>(to.size()));
  }
  WEFT_FN void operator()(strip tile, span<int> to, span<const int> from) const {
    tile.each_element([&](strip::element at) { (*this)(at.position, to, from); });
  }
};

} // namespace

flow increment(increment_by how, const array_ref<int>& to, const array_ref<int>& from) {
  const index_t size = to.max_size();
  if (how == increment_by::each)
    return each(over(size), position, writes(to), reads(from), incrementer{});
  if (how == increment_by::tiles)
    return tiles(strip::over(size), writes(to), reads(from), incrementer{});
  const auto blocks = static_cast<unsigned>(size / strip::threads + 1);
  return launch_kernel(increment_all, {.grid = blocks, .block = strip::threads}, to, from, size).declared();
}

} // namespace weft::testing::WEFT_TEST_CODE
