#pragma once

#include <weft/dsl/core/config.hpp>
#include <weft/dsl/syntax/function_type.hpp>

#include <cstddef>

namespace weft::detail {

/// A pasted tile has this much shared memory for each warp's part of a total.
inline constexpr std::size_t tile_total_bytes = 64;

/// The threads that work on one tile on a GPU: a whole block in the step's own kernel, and else a part of
/// one.
struct tile_team {
  bool is_pasted = false;
  int thread = 0;
  /// The kernel's own syncs use barrier 0.
  int barrier = 0;
  /// In shared memory, which ptxas finds out. Told so, nvcc 12.8 never finishes (`__cvta_shared_to_generic`)
  /// or drops code
  /// (`__builtin_assume(__isShared(...))`).
  std::byte* totals = nullptr;

#ifdef __CUDACC__
  template <int Threads>
  __device__ __forceinline__ int own_thread() const {
    const unsigned number = is_pasted ? static_cast<unsigned>(thread) : threadIdx.x;
    __builtin_assume(number < Threads);
    return static_cast<int>(number);
  }

  /// `compile` knows this barrier from any other by its register's name. Unlike `bar`, it allows for nvcc
  /// giving a warp's lanes different copies of a loop.
  template <int Threads>
  __device__ __forceinline__ void sync() const {
    if (!is_pasted)
      __syncthreads();
    else if constexpr (Threads == warp_width)
      __syncwarp();
    else if constexpr (Threads % warp_width == 0)
      asm volatile(
          "{.reg .b32 weft_barrier; mov.b32 weft_barrier, %0; barrier.sync weft_barrier, %1;}" ::"r"(barrier),
          "n"(Threads)
          : "memory");
  }
#endif
};

} // namespace weft::detail
