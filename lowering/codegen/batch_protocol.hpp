#pragma once

#include "lowering/codegen/launch_protocol.hpp"

#include <set>

namespace weft::detail {

/// Writes the instructions by which the teams of a batch share out its problems, and agree on how it ended. A
/// team's leader takes the next problem when it has none, so they start in the order of their numbers.
class batch_protocol {
public:
  /// Adds what a team starts from, and has `out` use the team's copies of the private memory. The registers
  /// that outlast the kernel must have been loaded.
  batch_protocol(kernel_writer& out, launch_protocol& launch, const node& whole);

  /// Sets the problem's register, or jumps to `none`.
  void take_problem(kir::label_id none);

  /// Has the leader vote to stop after a cancellation, a sibling's stop, or the failure of a lower problem.
  void check(const stop_request& request);

  /// Adds the code that failed checks jump to, and then `departure`, which every way out passes.
  void gather(kir::label_id departure);
  /// Ends the kernel. The last team reports.
  void depart();

private:
  kir::memory_operand state_word(std::size_t offset);
  kir::memory_operand total_word(register_id total);
  kir::operand scratch_of(const kir::operand& team);
  kir::operand is_set(const kir::operand& word);
  void halt_teams();
  void hand_on_totals();
  void tell_team();
  void ask_host(const stop_request& request);
  void report_end(std::span<const kir::reg> words);

  kernel_writer& out_;
  launch_protocol& launch_;
  const node& whole_;
  const region_node& region_;
  const batch_node& batch_;
  std::size_t state_;
  kir::reg team_;
  kir::reg problem_;
  kir::operand scratch_;
  /// The pass counts that it adds to. A team's registers hold what it has not yet added to their spill slots.
  std::set<register_id> totals_;
  /// The words of a failure's report.
  std::vector<kir::reg> report_;
};

} // namespace weft::detail
