#pragma once

#include <weft/lowering/detail/interpreter.hpp>

#include <cstdint>

// How the blocks of one kernel meet. Cooperative groups' barriers will not do: these also carry each block's
// vote to stop, so that all blocks leave a loop together at no extra round trip. Votes at odd barriers and at
// even ones are kept apart, since a slow block may see the arrivals for the next barrier, though no later
// one.
namespace weft::detail {

// nvcc 12 compiles for sm_52 unless it is told otherwise, and that has only fences to order memory with.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
__device__ __forceinline__ std::uint64_t fetch_add_ordered(std::uint64_t* counter, std::uint64_t added) {
  __threadfence();
  const std::uint64_t seen = atomicAdd(reinterpret_cast<unsigned long long*>(counter), added);
  __threadfence();
  return seen;
}
__device__ __forceinline__ void add_releasing(std::uint64_t* counter, std::uint64_t added) {
  __threadfence();
  atomicAdd(reinterpret_cast<unsigned long long*>(counter), added);
}
__device__ __forceinline__ std::uint64_t load_acquiring(const std::uint64_t* counter) {
  const std::uint64_t seen = load_shared_word(*counter);
  __threadfence();
  return seen;
}
#else
// <cuda/atomic> has these, but would add seconds to every file's build.
// NOLINTBEGIN(readability-non-const-parameter, misc-const-correctness): the assembly writes.
__device__ __forceinline__ std::uint64_t fetch_add_ordered(std::uint64_t* counter, std::uint64_t added) {
  std::uint64_t seen = 0;
  asm volatile("atom.acq_rel.gpu.global.add.u64 %0, [%1], %2;"
               : "=l"(seen)
               : "l"(counter), "l"(added)
               : "memory");
  return seen;
}
__device__ __forceinline__ void add_releasing(std::uint64_t* counter, std::uint64_t added) {
  asm volatile("red.release.gpu.global.add.u64 [%0], %1;" ::"l"(counter), "l"(added) : "memory");
}
__device__ __forceinline__ std::uint64_t load_acquiring(const std::uint64_t* counter) {
  std::uint64_t seen = 0;
  asm volatile("ld.acquire.gpu.global.u64 %0, [%1];" : "=l"(seen) : "l"(counter) : "memory");
  return seen;
}
// NOLINTEND(readability-non-const-parameter, misc-const-correctness)
#endif

/// The low two bits of a grid's counter hold the votes.
inline constexpr std::uint64_t one_arrival = 4;

/// Called by one thread, after a block barrier.
__device__ __forceinline__ void arrive_in_grid(const frame_header& header, const kernel_arguments& launch,
                                               bool stops) {
  std::uint64_t* const counter = &meeting_of(header, launch).arrivals;
  if (stops)
    atomicOr(reinterpret_cast<unsigned long long*>(counter), 2 - header.barriers_passed % 2);
  add_releasing(counter, one_arrival);
}

/// Called by the same thread, before another block barrier. Returns whether any block voted to stop.
__device__ __forceinline__ bool wait_in_grid(frame_header& header, const kernel_arguments& launch) {
  const std::uint64_t* const counter = &meeting_of(header, launch).arrivals;
  const std::uint64_t ballot = 2 - header.barriers_passed % 2;
  const std::uint64_t goal = ++header.barriers_passed * gridDim.x * one_arrival;
  std::uint64_t seen = 0;
  do
    seen = load_acquiring(counter);
  while (seen < goal);
  return (seen & ballot) != 0;
}

__device__ __forceinline__ void cluster_barrier() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("barrier.cluster.arrive.release;\n\tbarrier.cluster.wait.acquire;" ::: "memory");
#endif
}

/// Called by one thread, before a cluster barrier.
__device__ __forceinline__ void vote_in_cluster(frame_header& header) {
  ++header.barriers_passed;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  WEFT_DETAIL_ROLLED
  for (unsigned block = header.problem.mark != 0 ? gridDim.x : 0; block > 0; --block)
    atomicOr(static_cast<std::uint32_t*>(
                 __cluster_map_shared_rank(&header.votes[header.barriers_passed % 2], block - 1)),
             1U);
#endif
}

/// Waits for every block, and returns whether any of them wants to stop. All threads call it, in a grid once
/// their block has arrived.
__device__ __forceinline__ bool team_barrier(frame_header& header, const kernel_arguments& launch,
                                             team_kind team, bool first_thread) {
  bool stops = false;
  if (team == team_kind::cluster) {
    if (first_thread)
      vote_in_cluster(header);
    cluster_barrier();
    stops = first_thread && header.votes[header.barriers_passed % 2] != 0;
  } else if (first_thread && team == team_kind::grid) {
    stops = wait_in_grid(header, launch);
  }
  return __syncthreads_or(stops ? 1 : 0) != 0;
}

/// Leaves the last block to get here as the only one, with sight of all that the others did. No block waits,
/// so this also serves a grid larger than the device. Called by one thread, after a block barrier.
__device__ __forceinline__ bool converge_blocks(frame_header& header, const kernel_arguments& launch) {
  meeting_point& meeting = meeting_of(header, launch);
  constexpr std::uint64_t one_vote = std::uint64_t{1} << 32;
  const std::uint64_t added = header.problem.mark != 0 || header.stopped ? one_vote + 1 : 1;
  const std::uint64_t seen = fetch_add_ordered(&meeting.departures, added) + added;
  const bool last = seen % one_vote == gridDim.x;
  if (last)
    meeting = {};
  return after_converging(header, last, seen >= one_vote);
}

} // namespace weft::detail
