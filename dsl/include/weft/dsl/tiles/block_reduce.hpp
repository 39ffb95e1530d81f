#pragma once

#include <weft/dsl/syntax/function_type.hpp>
#include <weft/dsl/tiles/tile_team.hpp>

#include <cstring>

// Combines one value from each thread of a block. Both devices do it in the same order. It is not CUB's
// BlockReduce, whose headers would slow nvcc down on every file that uses weft.
namespace weft::detail {

#ifdef __CUDA_ARCH__

template <class T>
__device__ __forceinline__ T from_later_lane(T own, int distance, unsigned lanes) {
  unsigned words[(sizeof(T) + 3) / 4]{};
  memcpy(words, &own, sizeof own);
  for (unsigned& word : words)
    word = __shfl_down_sync(lanes, word, distance);
  memcpy(&own, words, sizeof own);
  return own;
}

/// Every thread calls it with its own value, and gets the same bits.
template <int Threads, class T, class Combine>
__device__ __forceinline__ T reduce_block(const tile_team& team, T own, const Combine& combine) {
  constexpr int warps = (Threads + warp_width - 1) / warp_width;
  __shared__ __align__(16) std::byte of_warps[warps * sizeof(T)];
  T* const totals =
      reinterpret_cast<T*>(team.is_pasted && sizeof(T) <= tile_total_bytes ? team.totals : of_warps);
  const int warp = team.own_thread<Threads>() / warp_width;
  const int lane = team.own_thread<Threads>() % warp_width;
  const int lanes = Threads % warp_width != 0 && warp == warps - 1 ? Threads % warp_width : warp_width;
  for (int distance = warp_width / 2; distance > 0; distance /= 2) {
    const T other = from_later_lane(own, distance, ~0U >> (warp_width - lanes));
    if (lane < distance && lane + distance < lanes)
      own = combine(own, other);
  }
  if (lane == 0)
    totals[warp] = own;
  team.sync<Threads>();
  T total = totals[0];
  for (int next = 1; next < warps; ++next)
    total = combine(total, totals[next]);
  // The next call writes the same memory.
  team.sync<Threads>();
  return total;
}

#else

/// It overwrites `all`, which has each thread's value.
template <int Threads, class T, class Combine>
T reduce_block(T* all, const Combine& combine) {
  for (int first = 0; first < Threads; first += warp_width) {
    for (int distance = warp_width / 2; distance > 0; distance /= 2)
      for (int thread = first; thread < first + distance && thread + distance < Threads; ++thread)
        all[thread] = combine(all[thread], all[thread + distance]);
    if (first > 0)
      all[0] = combine(all[0], all[first]);
  }
  return all[0];
}

#endif

} // namespace weft::detail
