#pragma once

#include <weft/dsl/core/config.hpp>

#include <cstddef>
#include <cstdint>

// What a program's kernels and the host tell each other.
namespace weft::detail {

/// Why a run ended early.
enum class fault : std::uint32_t { // NOLINT(performance-enum-size): a kernel stores it as a word.
  none,
  reported,
  pass_limit,
  index_range,
  slice_range,
  extent_range,
  unequal_extents,
  overlap,
  division_by_zero,
  integer_range,
  counter_range,
  position_range,
  /// Its first detail is an index into `ir::messages`.
  stated,
  sums_range,
  thrown,
};

inline constexpr std::size_t max_batch_nesting = 4;

struct fault_report {
  /// One more than the number of the statement that failed, or zero.
  std::uint32_t mark;
  fault reason;
  index_t details[3];
  /// The problem of each batch around the statement, the outermost first.
  index_t problems[max_batch_nesting];
};

/// The start of a program's arena, its device memory.
struct run_state {
  /// A bit for each parallel branch, set once it has failed or been cancelled.
  std::uint64_t stops;
  std::uint64_t launch;
  /// When a loop last looked for a cancellation, in nanoseconds.
  std::uint64_t checked_at;
  /// The last launch for which a fault has been reported, so that only the first is.
  std::uint64_t reported_launch;
};

/// What the teams of a batch's kernel share. It is zero between kernels.
struct batch_state {
  /// The next problem to hand out.
  std::uint64_t tickets;
  /// The teams that have ended.
  std::uint64_t departures;
  /// The lowest problem that has failed, above `team_bits` for the team that has its report, with all bits
  /// inverted.
  std::uint64_t failure;
  /// Not zero once the launch is cancelled, or a parallel branch has stopped.
  std::uint64_t halted;
};

/// What the leader of a batch's team leaves for other blocks.
struct team_notes {
  fault_report report;
  index_t problem;
};

inline constexpr unsigned team_bits = 20;
inline constexpr index_t max_problems = index_t{1} << (63 - team_bits);

/// One launch's part of the mailbox, a program's pinned memory, which starts with a ring of these. Pass
/// counts and parameters follow it.
struct launch_record {
  std::uint32_t cancel_requested;
  std::uint32_t cancelled;
  fault_report problem;
};

inline constexpr std::uint64_t launch_ring_size = 64;

/// The pass counts, and after them the parameters.
inline std::uint64_t* words_of(launch_record& record) {
  return reinterpret_cast<std::uint64_t*>(&record + 1);
}

/// For words that the host and a running launch share.
template <class T>
T load_shared_word(const T& word) {
  return __atomic_load_n(&word, __ATOMIC_RELAXED);
}

template <class T>
void store_shared_word(T& word, T stored) {
  __atomic_store_n(&word, stored, __ATOMIC_RELAXED);
}

} // namespace weft::detail
