#pragma once

#include "lowering/codegen/kernel_writer.hpp"

#include <functional>
#include <span>

namespace weft::detail {

/// Reading host memory takes microseconds, so a loop asks about cancellation no more often than this.
inline constexpr std::uint64_t check_interval_nanoseconds = 400'000;
/// It reads the time only after this many cycles.
inline constexpr std::uint32_t cycles_between_clocks = 1U << 18;

/// Writes the instructions by which a kernel talks to the rest of its launch and to the host.
class launch_protocol {
public:
  /// Adds what the checks for cancellation in `content` start from.
  launch_protocol(kernel_writer& out, const body& content);

  void begin_launch();
  void receive(const receive_node& parameters);
  /// For the leader.
  void report_progress(const record_entry& passes);
  void report_progress(std::uint32_t word, const kir::operand& passes);

  /// Jumps, if `check` fails, to code that the next `add_reports` adds.
  void check(const check_node& check, statement_id owner);
  /// That code tells the host of the first fault of a launch, and goes on at `halt`.
  void add_reports(kir::label_id halt);

  /// The two halves of that: the words of a `fault_report`, set by the code that the checks jump to, which
  /// ends here.
  std::vector<kir::reg> add_failure_exits();
  /// And, for the leader, telling the host of them.
  void report(std::span<const kir::reg> words, kir::label_id after);

  bool has_failures() const { return !failures_.empty(); }

  void check_for_cancellation(const stop_request& request);

  /// What `write` adds runs in the leader, and only if it has not for many cycles.
  void when_due(const std::function<void()>& write);

  /// For the leader. It runs what `write` adds if the host asks for a cancellation, and tells the host so.
  void if_cancelled(const std::function<void()>& write);
  /// For a sync that follows that check.
  kir::vote vote() const { return vote_; }

  /// The state of a loop that checks only every few iterations.
  struct check_interval {
    kir::reg stride;
    kir::reg left;
    kir::reg started_at;
  };
  check_interval start_interval();
  void periodic_check(const stop_request& request, const check_interval& state, kir::label_id halt);

  kir::memory_operand state_word(std::size_t offset, kir::memory_use use = kir::memory_use::global);

private:
  struct failure_exit {
    kir::label_id label;
    const check_node* check;
    statement_id owner;
  };

  kir::memory_operand record_word(std::size_t offset);
  void ask_host(const stop_request& request);
  kir::operand next_stride(const check_interval& state);

  kernel_writer& out_;
  kir::vote vote_{};
  /// The time of the launch's last check, and the cycle at which this kernel last read the time.
  kir::reg checked_at_ = 0;
  kir::reg timed_at_ = 0;
  bool checks_ = false;
  std::vector<failure_exit> failures_;
};

} // namespace weft::detail
