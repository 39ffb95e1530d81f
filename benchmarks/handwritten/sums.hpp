#pragma once

// Sums over blocks of whole warps. Every thread of the block has to call them.
namespace bench {

template <class T>
__device__ T warp_sum(T value) {
  for (int distance = 16; distance > 0; distance /= 2)
    value += __shfl_xor_sync(~0U, value, distance);
  return value;
}

/// Every thread gets the same bits, so all agree on when to stop.
template <class T>
__device__ T block_sum(T value) {
  __shared__ T warp_sums[32]; // NOLINT(bugprone-dynamic-static-initializers): it has none.
  const unsigned lane = threadIdx.x % 32;
  value = warp_sum(value);
  // Slower warps may still be reading the previous call's sums.
  __syncthreads();
  if (lane == 0)
    warp_sums[threadIdx.x / 32] = value;
  __syncthreads();
  return warp_sum(lane < blockDim.x / 32 ? warp_sums[lane] : 0);
}

/// With one atomic for the block.
template <class T>
__device__ void add_to_total(T* total, T value) {
  value = block_sum(value);
  if (threadIdx.x == 0)
    atomicAdd(total, value);
}

} // namespace bench
