#pragma once

#include <weft/lowering/detail/site.hpp>

#include <cstdint>
#include <utility>

// How a thread block talks to the rest of its launch and to the host.
namespace weft::detail {

/// Reading host memory takes microseconds, so a loop asks about cancellation no more often than this.
inline constexpr std::uint64_t poll_interval_nanoseconds = 400'000;

/// For words that the host and a running launch share.
template <class T>
WEFT_DETAIL_INLINE T load_shared_word(const T& word) {
#ifdef __CUDA_ARCH__
  return *static_cast<const volatile T*>(&word);
#else
  return __atomic_load_n(&word, __ATOMIC_RELAXED);
#endif
}

template <class T>
WEFT_DETAIL_INLINE void store_shared_word(T& word, T stored) {
#ifdef __CUDA_ARCH__
  *static_cast<volatile T*>(&word) = stored;
#else
  __atomic_store_n(&word, stored, __ATOMIC_RELAXED);
#endif
}

WEFT_DETAIL_INLINE run_state& state_of(const kernel_arguments& launch) {
  return *reinterpret_cast<run_state*>(launch.arena);
}

WEFT_DETAIL_INLINE meeting_point& meeting_of(const frame_header& header, const kernel_arguments& launch) {
  return *reinterpret_cast<meeting_point*>(launch.arena + header.meeting);
}

WEFT_DETAIL_INLINE launch_record& record_of(std::byte* mailbox, std::size_t record_size,
                                            std::uint64_t launch) {
  return *reinterpret_cast<launch_record*>(mailbox + launch % launch_ring_size * record_size);
}

WEFT_DETAIL_INLINE launch_record& record_of(const frame_view& here, const kernel_arguments& launch) {
  return record_of(launch.mailbox, launch.record_size, here.header().launch);
}

/// The pass counts, and after them the parameters.
WEFT_DETAIL_INLINE std::uint64_t* words_of(launch_record& record) {
  return reinterpret_cast<std::uint64_t*>(&record + 1);
}

WEFT_DETAIL_INLINE void publish_passes(const site& here, const kernel_arguments& launch, int operand) {
  store_shared_word(
      words_of(record_of(here, launch))[here.place<std::uint32_t>(here.any_number(operand + 1))],
      here.place<std::uint64_t>(here.any_number(operand)));
}

/// Tells the host of this block's fault, unless another has been reported in this launch.
WEFT_DETAIL_INLINE void report_fault(const site& here, const kernel_arguments& launch) {
  const frame_header& header = here.header();
  if (!here.failed() || header.problem.mark == quiet_stop)
    return;
  std::uint64_t& reported = state_of(launch).reported_launch;
#ifdef __CUDA_ARCH__
  const std::uint64_t before = atomicExch(reinterpret_cast<unsigned long long*>(&reported), header.launch);
#else
  const std::uint64_t before = std::exchange(reported, header.launch);
#endif
  if (before != header.launch)
    record_of(here, launch).problem = header.problem;
}

/// Whether a loop has to stop, for a cancellation or because a parallel branch has.
WEFT_DETAIL_INLINE bool must_stop(const site& here, const kernel_arguments& launch, std::uint64_t now) {
  frame_header& header = here.header();
  if ((here.number(0) & watches_siblings) != 0 && load_shared_word(state_of(launch).stops) != 0)
    return true;
  if (now - header.polled_at < poll_interval_nanoseconds)
    return false;
  header.polled_at = now;
  state_of(launch).polled_at = now;
  WEFT_DETAIL_ROLLED
  for (int loop = static_cast<int>(here.number(1)); loop > 0; --loop)
    publish_passes(here, launch, 2 * loop);
  launch_record& record = record_of(here, launch);
  if (load_shared_word(record.cancel_requested) == 0)
    return false;
  record.cancelled = 1;
  return true;
}

WEFT_DETAIL_INLINE std::uint64_t& memory_of(const transfer& word, const kernel_arguments& launch) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a frame is plain bytes.
  return *reinterpret_cast<std::uint64_t*>(
      word.address + (word.in_arena ? reinterpret_cast<std::uintptr_t>(launch.arena) : 0));
}

/// Thread `rank` of `threads` does its share of bringing the frame's scalars in.
WEFT_DETAIL_INLINE void load_scalars(const frame_view& frame, const kernel_arguments& launch, int rank,
                                     int threads) {
  const frame_header& header = frame.header();
  WEFT_DETAIL_ROLLED
  for (int index = rank; index < header.transfer_count; index += threads) {
    const transfer word = (&frame.place<transfer>(header.transfers))[index];
    frame.place<std::uint64_t>(word.place) = memory_of(word, launch);
  }
}

/// The same for writing back, which only the leading block does.
WEFT_DETAIL_INLINE void store_scalars(const frame_view& frame, const kernel_arguments& launch, int rank,
                                      int threads) {
  const frame_header& header = frame.header();
  WEFT_DETAIL_ROLLED
  for (int index = rank; index < header.transfer_count; index += threads) {
    const transfer word = (&frame.place<transfer>(header.transfers))[index];
    if (word.written)
      memory_of(word, launch) = frame.place<std::uint64_t>(word.place);
  }
  if (rank != 0)
    return;
  run_state& state = state_of(launch);
  if (header.began_launch) {
    state.stops = header.stopped ? header.own_stop : 0;
    state.launch = header.launch;
    state.polled_at = header.polled_at;
  } else if (header.stopped) {
#ifdef __CUDA_ARCH__
    atomicOr(reinterpret_cast<unsigned long long*>(&state.stops), header.own_stop);
#else
    state.stops |= header.own_stop;
#endif
  }
}

} // namespace weft::detail
