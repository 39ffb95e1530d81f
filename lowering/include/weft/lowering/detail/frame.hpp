#pragma once

#include <weft/dsl/config.hpp>
#include <weft/dsl/detail/codes.hpp>

#include <cstddef>
#include <cstdint>

// A kernel is instantiated from an expression's types, but what it does is decided at `compile`, when sizes
// and aliasing are known. The passes write that down as a frame: a header, instructions, constants, and room
// for scalars. Each thread block copies the frame to shared memory and follows it.
namespace weft::detail {

/// A place in a frame. Zero, where the header is, stands for none.
using frame_offset = std::uint16_t;

inline constexpr int warp_width = 32;
inline constexpr int max_block_threads = 512;

// One thread issues an instruction only every ten cycles or so, and a kernel waits for all that it does. So
// the host works out what it can, jumps are part of other instructions, and the common opcodes come first.
enum class opcode : std::uint8_t {
  // A block's first thread runs these alone. The comments name the operands.
  call,      // those of the operation
  publish,   // combining function, identity, the warps' totals, target, place of the blocks' totals, size,
             // and any detour
  copy,      // target, source, words
  next_pass, // go, count, limit, step, total, counter, any detour, whether time leads to it
  poll,      // poll_flags, loops, then a total and an index for each named loop around
  nothing,   //
  exchange,  // array, array, flag to invert
  load,      // target, array, words
  store,     // array, source, words
  select,    // target, selector, value, enclosing guard
  choose,    // selector, count, one instruction for each value
  fail_at_limit,  // count, limit
  fail_if,        // flag, reason
  require,        // condition
  multiply,       // target, rows, columns
  size_of,        // target, array
  check_extent,   // extent, array, whether they must be equal
  check_integer,  // value, its unused bits, whether it is signed, lowest, highest, reason
  check_disjoint, // array, element size, array, element size, whether they may be the same
  slice,          // target, array, offset, count, element size
  plan_tiles,     // tiling, extent, whether wide, any array to fit in, a limit, any cell to clear past it
  begin_launch,   //
  receive,        // target, offset in the launch record, words
  publish_passes, // total, index
  pace,           // pace_phase
  report,         //
  halt,           //
  set_condition,  // value, value after a stop; a frame has these in its `end`
  converge,       // where the blocks that leave go
  // All of its threads run these.
  sweep,   // tiling, the number of calls; the calls follow, and the last leads to the first
  barrier, // whether a poll has arrived for it, team_kind
  collect, // as for publish
  end,     // whether anything has to leave the frame, then as for any set_condition
};

enum poll_flags : std::uint8_t {
  /// A parallel branch may stop, and the loop with it.
  watches_siblings = 1,
  /// The block arrives at the next barrier now, and does scalar work while the others arrive.
  arrives_early = 2,
  /// The vote is cast at the barrier of the pass's last reduction, so the pass needs none at its end.
  shares_barrier = 4,
  /// It stands in a meeting that `pace` has timed: barrier, proposal, poll, barrier, adoption.
  paced = 8,
};

/// A loop that needs barriers only to be stopped has two every few passes. Between them the leader proposes
/// how many passes go before the next two, from the time that the slowest block took. All then adopt that.
enum class pace_phase : std::uint8_t { start, propose, adopt };

/// A poll reads the time only after this many cycles. Where it can, the usual pass holds no poll at all: its
/// `next_pass` or last `publish` takes a *detour* to one when it is due, or when the blocks are to meet.
inline constexpr std::uint32_t due_age = 1U << 18;
inline constexpr int detour_operand = 6;
inline constexpr int timed_operand = 7;

/// Operands are `frame_offset`s or small numbers. Those that do not fit here follow.
struct alignas(16) instruction {
  static constexpr int near_operands = 8;

  opcode code;
  /// Which of the kernel's operations this runs.
  std::uint16_t operation;
  /// Afterwards, the `unsigned` at `test` decides between `next` and, if it is zero, `otherwise`.
  frame_offset test;
  frame_offset next;
  frame_offset otherwise;
  /// Comes instead of either if the block has to stop.
  frame_offset on_stop;
  std::uint32_t statement;
  frame_offset operands[near_operands];
};

/// One word that moves from memory to the frame on entry, and perhaps back on exit.
struct alignas(16) transfer {
  std::uint64_t address;
  frame_offset place;
  /// Whether `address` counts from the start of the program's arena.
  bool in_arena;
  bool written;
};

/// How the blocks of a kernel wait for each other.
enum class team_kind : std::uint8_t { one_block, spread, cluster, grid };

struct fault_report {
  /// One more than the number of the statement that failed, or zero.
  std::uint32_t mark;
  fault reason;
  index_t details[3];
};

/// The mark of a stop that is no fault of this block.
inline constexpr std::uint32_t quiet_stop = ~std::uint32_t{0};

struct alignas(16) frame_header {
  /// Not zero, so that an instruction whose `test` is none goes on to its `next`.
  std::uint32_t truth;
  frame_offset start;
  frame_offset halt;
  frame_offset transfers;
  std::uint16_t transfer_count;
  team_kind team;
  /// Whether any pass ends in this kernel, and so `timed_at` matters.
  bool polls;
  /// Where the team's `meeting_point` is in the arena.
  std::uint64_t meeting;
  /// The kernel does nothing if one of these bits of `run_state::stops` is set, and sets its own on a stop.
  std::uint64_t watched_stops;
  std::uint64_t own_stop;

  // Copies of `run_state`.
  std::uint64_t stops;
  std::uint64_t launch;
  std::uint64_t polled_at;

  // What the block has done so far.
  std::uint64_t barriers_passed;
  /// In a cluster, whether any block voted to stop at the latest even barrier, and odd barrier.
  std::uint32_t votes[2];
  fault_report problem;
  /// For `pace`: the passes between two meetings, and when those began.
  std::uint32_t stride;
  std::uint64_t paced_at;
  /// The low word of the pass count at the next meeting.
  std::uint32_t meeting_pass;
  /// The multiprocessor's clock when a poll, or the kernel's start, last read the time. In a paced loop, the
  /// pass count that is `due_age` short of the next meeting.
  std::uint32_t timed_at;
  /// Where the first thread has sent the others.
  std::uint32_t current;
  bool began_launch;
  bool stopped;
  /// The only block still running.
  bool alone;
  /// The block that does what must happen once.
  bool leader;
};

/// The start of a program's arena, its device memory.
struct run_state {
  /// A bit for each parallel branch, set once it has failed or been cancelled.
  std::uint64_t stops;
  std::uint64_t launch;
  std::uint64_t polled_at;
  /// The last launch for which a fault has been reported, so that only the first is.
  std::uint64_t reported_launch;
};

/// Zero between kernels.
struct meeting_point {
  std::uint64_t arrivals;
  std::uint64_t departures;
  /// What the leader has proposed.
  std::uint32_t stride;
};

/// What one launch and the host tell each other. Pass counts and parameters follow it. A program's
/// mailbox, its pinned memory, starts with a ring of these.
struct launch_record {
  std::uint32_t cancel_requested;
  std::uint32_t cancelled;
  fault_report problem;
};

inline constexpr std::uint64_t launch_ring_size = 64;

struct kernel_arguments {
  std::byte* arena;
  std::byte* mailbox;
  const std::byte* image;
  std::uint32_t image_size;
  std::uint32_t record_size;
  /// The conditional handle that `set_condition` sets.
  unsigned long long handle;
  /// What it sets instead where the host drives the construct, or null.
  unsigned* condition;
  /// Whether the kernel that may still be running before this one leaves its scalars alone.
  bool scalars_are_ready;
};

/// A thread's place in its kernel. The CPU runs each block as one thread.
struct thread_place {
  int rank;
  int threads;
  unsigned block;
  unsigned blocks;
};

/// The work of a `publish` or a `collect`.
struct combination {
  const void* parts;
  int count;
  int lane;
  void* result;
};

} // namespace weft::detail
