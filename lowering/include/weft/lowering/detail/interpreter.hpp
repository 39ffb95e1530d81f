#pragma once

#include <weft/lowering/detail/frame.hpp>
#include <weft/lowering/detail/mailbox.hpp>
#include <weft/lowering/detail/tiling.hpp>

#include <cstdint>

// The parts of following a frame that a GPU block and the CPU executor share. A `Machine` has the
// `launch` and `me`, runs operations with `call`, `sweep` and `combine`, and offers clocks, `next_stride`,
// `set_condition`, `arrive` and `converge`.
namespace weft::detail {

WEFT_DETAIL_INLINE void copy_words(void* target, const void* source, unsigned words) {
  *static_cast<std::uint64_t*>(target) = *static_cast<const std::uint64_t*>(source);
  WEFT_DETAIL_ROLLED
  for (unsigned word = 1; word < words; ++word)
    static_cast<std::uint64_t*>(target)[word] = static_cast<const std::uint64_t*>(source)[word];
}

WEFT_DETAIL_INLINE void check_disjoint(const site& here) {
  const auto& first = here.read<raw_array>(0);
  const auto& second = here.read<raw_array>(2);
  const auto* const first_begin = static_cast<const std::byte*>(first.data);
  const auto* const second_begin = static_cast<const std::byte*>(second.data);
  if (first.size > 0 && second.size > 0 && first_begin < second_begin + second.size * here.read<index_t>(3) &&
      second_begin < first_begin + first.size * here.read<index_t>(1) &&
      (here.number(4) == 0 || first_begin != second_begin))
    here.fail(fault::overlap);
}

WEFT_DETAIL_INLINE void check_integer(const site& here) {
  const unsigned unused = here.number(1);
  const std::uint64_t bits = here.read<std::uint64_t>(0) << unused;
  const bool negative = here.number(2) != 0 && static_cast<index_t>(bits) < 0;
  const index_t number =
      negative ? static_cast<index_t>(bits) >> unused : static_cast<index_t>(bits >> unused);
  if (negative ? number < here.read<index_t>(3) : bits >> unused > here.read<std::uint64_t>(4))
    here.fail(static_cast<fault>(here.number(5)), number, here.number(2), here.read<index_t>(4));
}

/// The instructions that check or work out a step's extent and arrays.
WEFT_DETAIL_INLINE void run_shape_instruction(const site& here, opcode code, const thread_place& me) {
  if (code == opcode::plan_tiles) {
    const index_t extent = here.read<index_t>(1);
    const index_t room = here.read<raw_array>(3).size;
    if (here.number(5) != 0 && extent > here.read<index_t>(4))
      here.cell<index_t>(5) = 0;
    here.cell<tiling>(0) = plan_tiles(extent, me.blocks, me.threads, here.number(2) != 0);
    if (here.number(3) != 0 && (extent < 0 || extent > room))
      here.fail(fault::extent_range, extent, room);
  } else if (code == opcode::size_of) {
    here.cell<index_t>(0) = here.read<raw_array>(1).size;
  } else if (code == opcode::multiply) {
    const index_t rows = here.read<index_t>(1);
    const index_t columns = here.read<index_t>(2);
    const bool fits =
        rows >= 0 && columns >= 0 && static_cast<double>(rows) * static_cast<double>(columns) < 0x1p62;
    here.cell<index_t>(0) = fits ? rows * columns : -1;
  } else if (code == opcode::check_extent) {
    const index_t extent = here.read<index_t>(0);
    const index_t size = here.read<raw_array>(1).size;
    const bool exact = here.number(2) != 0;
    if (extent < 0 || extent > size || (exact && extent != size))
      here.fail(exact ? fault::unequal_extents : fault::extent_range, extent, size);
  } else if (code == opcode::check_integer) {
    check_integer(here);
  } else if (code == opcode::slice) {
    const raw_array whole = here.read<raw_array>(1);
    const index_t offset = here.read<index_t>(2);
    const index_t count = here.read<index_t>(3);
    if (offset + count > whole.size)
      here.fail(fault::slice_range, offset, count, whole.size);
    else
      here.cell<raw_array>(0) = {.data = static_cast<std::byte*>(whole.data) + offset * here.read<index_t>(4),
                                 .size = count};
  } else {
    check_disjoint(here);
  }
}

template <class Machine>
WEFT_DETAIL_INLINE bool poll_is_due(const frame_header& header, Machine& machine) {
  const std::uint32_t timed_at = header.timed_at;
  return machine.cycles() - timed_at >= due_age;
}

/// As a kernel starts: makes its first poll due at once only if the launch's last one is long enough ago.
template <class Machine>
WEFT_DETAIL_INLINE void date_polls(frame_header& header, Machine& machine) {
  const bool is_late = machine.now() - header.polled_at >= poll_interval_nanoseconds;
  header.timed_at = machine.cycles() - (is_late ? due_age : 0);
}

template <class Machine>
WEFT_DETAIL_INLINE void run_pace(const site& here, Machine& machine) {
  frame_header& header = here.header();
  const auto phase = static_cast<pace_phase>(here.number(0));
  std::uint32_t& proposed = meeting_of(header, machine.launch).stride;
  if (phase != pace_phase::propose) {
    header.stride = phase == pace_phase::start ? 1 : load_shared_word(proposed);
    header.meeting_pass = (phase == pace_phase::start ? 0 : header.meeting_pass) + header.stride;
    header.timed_at = header.meeting_pass - due_age;
    header.paced_at = machine.now();
  } else if (header.leader) {
    store_shared_word(proposed, machine.next_stride(header));
  }
}

/// The instructions that concern the launch as a whole.
template <class Machine>
WEFT_DETAIL_INLINE void run_launch_instruction(const site& here, opcode code, Machine& machine) {
  frame_header& header = here.header();
  if (code == opcode::begin_launch) {
    ++header.launch;
    header.polled_at = machine.now();
    header.began_launch = true;
  } else if (code == opcode::receive) {
    copy_words(&here.cell<std::uint64_t>(0),
               words_of(record_of(here, machine.launch)) + here.read<std::uint32_t>(1), here.number(2));
  } else if (code == opcode::publish_passes) {
    if (header.leader)
      publish_passes(here, machine.launch, 0);
  } else if (code == opcode::pace) {
    run_pace(here, machine);
  } else {
    report_fault(here, machine.launch);
    if (code == opcode::halt) {
      header.stopped = true;
      header.problem.mark = 0;
    }
  }
}

/// The instructions that move and test cells.
WEFT_DETAIL_INLINE void run_cell_instruction(const site& here, opcode code) {
  if (code == opcode::exchange) {
    const raw_array held = here.read<raw_array>(0);
    here.cell<raw_array>(0) = here.read<raw_array>(1);
    here.cell<raw_array>(1) = held;
    here.cell<unsigned>(2) ^= 1;
  } else if (code == opcode::load) {
    copy_words(&here.cell<std::uint64_t>(0), here.read<raw_array>(1).data, here.number(2));
  } else if (code == opcode::store) {
    if (here.header().leader)
      copy_words(here.read<raw_array>(0).data, &here.cell<std::uint64_t>(1), here.number(2));
  } else if (code == opcode::select) {
    here.cell<unsigned>(0) =
        here.read<unsigned>(3) != 0 && here.read<unsigned>(1) == here.read<unsigned>(2) ? 1 : 0;
  } else if (code == opcode::fail_at_limit) {
    if (here.read<index_t>(0) >= here.read<index_t>(1))
      here.fail(fault::pass_limit, here.read<index_t>(1));
  } else if (code == opcode::fail_if) {
    if (here.read<unsigned>(0) != 0)
      here.fail(static_cast<fault>(here.number(1)), here.read<unsigned>(0));
  } else if (code == opcode::require && here.read<unsigned>(0) == 0) {
    here.fail(fault::reported);
  }
}

/// The row of the blocks' totals that a reduction uses, after `barriers` barriers. Two rows alternate, since
/// a fast block may publish again while a slow one still collects.
WEFT_DETAIL_INLINE std::byte* totals_row(const site& here, const kernel_arguments& launch, unsigned blocks,
                                         std::uint64_t barriers) {
  return launch.arena + here.read<std::uint64_t>(4) + (barriers % 2 == 0 ? 0 : blocks * here.number(5));
}

/// Combines the warps' totals into the target if there is one block, else into this block's place in the row.
/// Returns any detour that is due.
template <class Machine>
WEFT_DETAIL_INLINE unsigned run_publish(const site& here, Machine& machine) {
  const thread_place& me = machine.me;
  const bool due = poll_is_due(here.header(), machine);
  const unsigned own = me.block * here.number(5);
  void* const result = me.blocks == 1
                           ? &here.cell<std::byte>(3)
                           : totals_row(here, machine.launch, me.blocks, here.header().barriers_passed) + own;
  machine.template combine<1>(
      here, {.parts = &here.cell<std::byte>(2), .count = machine.warps(), .lane = 0, .result = result});
  return due ? here.number(detour_operand) : 0;
}

/// Combines the row that was published before the last barrier into the target. One warp calls it.
template <class Machine>
WEFT_DETAIL_INLINE void run_collect(const site& here, Machine& machine) {
  const thread_place& me = machine.me;
  machine.template combine<warp_width>(
      here, {.parts = totals_row(here, machine.launch, me.blocks, here.header().barriers_passed + 1),
             .count = static_cast<int>(me.blocks),
             .lane = me.rank,
             .result = &here.cell<std::byte>(3)});
}

template <class Machine>
WEFT_DETAIL_INLINE void run_poll(const site& here, Machine& machine) {
  frame_header& header = here.header();
  const unsigned flags = here.number(0);
  const bool due = (flags & paced) != 0 || poll_is_due(header, machine);
  if (due)
    header.timed_at = machine.cycles();
  const bool stops = (due || (flags & watches_siblings) != 0) && header.leader &&
                     must_stop(here, machine.launch, machine.now());
  if ((flags & arrives_early) != 0)
    machine.arrive(header, stops);
  else if (stops)
    header.problem.mark = quiet_stop;
}

/// Returns any detour that is due.
template <class Machine>
WEFT_DETAIL_INLINE unsigned run_next_pass(const site& here, Machine& machine) {
  // No load moves across a reading of the clock, so they all come first.
  const unsigned step = here.number(3);
  const index_t count = here.read<index_t>(1);
  const index_t limit = here.read<index_t>(2);
  const index_t total = here.read<index_t>(4);
  const std::uint32_t timed_at = here.header().timed_at;
  const std::uint32_t reached =
      here.number(timed_operand) != 0 ? machine.cycles() : static_cast<std::uint32_t>(count + step);
  here.cell<unsigned>(0) = count + step < limit ? 1 : 0;
  here.cell<index_t>(4) = total + step;
  here.cell<index_t>(1) = here.cell<index_t>(5) = count + step;
  return reached - timed_at >= due_age ? here.number(detour_operand) : 0;
}

/// Runs instructions on one thread from `here`, and returns where the block goes on together.
template <class Machine>
WEFT_DETAIL_INLINE unsigned run_serial(site here, Machine& machine) {
  do {
    const opcode code = here.code();
    unsigned jump = 0;
    if (code == opcode::call) {
      machine.call(here);
    } else if (code <= opcode::poll) {
      if (code == opcode::publish)
        jump = run_publish(here, machine);
      else if (code == opcode::next_pass)
        jump = run_next_pass(here, machine);
      else if (code == opcode::copy)
        copy_words(&here.cell<std::uint64_t>(0), &here.cell<std::uint64_t>(1), here.number(2));
      else
        run_poll(here, machine);
    } else if (code == opcode::choose) {
      if (here.read<unsigned>(0) < here.number(1))
        jump = here.any_number(static_cast<int>(here.read<unsigned>(0)) + 2);
    } else if (code <= opcode::require) {
      run_cell_instruction(here, code);
    } else if (code <= opcode::plan_tiles) {
      run_shape_instruction(here, code, machine.me);
    } else if (code != opcode::converge) {
      run_launch_instruction(here, code, machine);
    } else if (!here.header().alone && !machine.converge(here.header())) {
      return here.number(0);
    }
    const bool failed = here.failed();
    const unsigned successor = here.successor();
    const unsigned next = jump != 0 ? jump : successor;
    here = site(here, failed ? here.on_stop() : next);
  } while (here.code() < opcode::sweep);
  return here.at();
}

/// All threads call it. The last sets the condition, while the first ones write the scalars back.
template <class Machine>
WEFT_DETAIL_INLINE void run_end(const site& here, Machine& machine, int rank, int threads) {
  const frame_header& header = here.header();
  if (!header.leader || (here.number(0) == 0 && !header.stopped))
    return;
  if (rank == threads - 1 && here.number(1) != 0) {
    const unsigned chosen = header.stopped ? here.read<unsigned>(2) : here.read<unsigned>(1);
    if (machine.launch.condition != nullptr)
      *machine.launch.condition = chosen;
    else
      machine.set_condition(chosen);
  }
  store_scalars(here, machine.launch, rank, threads);
}

/// What a block learns when it has converged: whether it was the `last`, and whether any block `stops`.
WEFT_DETAIL_INLINE bool after_converging(frame_header& header, bool last, bool stops) {
  header.alone = header.leader = last;
  ++header.barriers_passed;
  if (stops && header.problem.mark == 0)
    header.problem.mark = quiet_stop;
  return last;
}

/// Where a frame whose scalars are loaded starts.
WEFT_DETAIL_INLINE unsigned first_instruction(const frame_header& header) {
  return (header.stops & header.watched_stops) != 0 ? header.halt : header.start;
}

/// A block's share of a sweep. Its calls take turns on each tile, so that one finds in the cache what the one
/// before it wrote.
class prepared_sweep {
public:
  WEFT_DETAIL_INLINE prepared_sweep(const site& heading, const thread_place& me)
      : planned_(heading.number(0)), calls_(heading.number(1)),
        first_call_(heading, heading.at() + unsigned{sizeof(instruction)}),
        first_tile_(heading.read<tiling>(0), me, calls_ == 1) {}

  template <class Machine>
  WEFT_DETAIL_INLINE void run(Machine& machine) const {
    site call = first_call_;
    for (tile_cursor tiles = first_tile_;; tiles.advance()) {
      WEFT_DETAIL_ROLLED
      for (unsigned left = calls_; left > 0; --left) {
        machine.sweep(call, tiles, planned_);
        if (left == 1 && (tiles.sole || tiles.last()))
          return;
        call = site(call, call.next());
      }
    }
  }

private:
  unsigned planned_;
  unsigned calls_;
  site first_call_;
  tile_cursor first_tile_;
};

} // namespace weft::detail
