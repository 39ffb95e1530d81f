#pragma once

#include "runtime/cpu/cpu_task.hpp"

#include <memory>
#include <span>
#include <vector>

namespace weft::detail {

/// Zeroed bytes that suit any type.
class aligned_bytes {
public:
  explicit aligned_bytes(std::size_t size) : units_(size / scratch_alignment + 1) {}

  std::byte* data() { return units_.front().bytes; }
  const std::byte* data() const { return units_.front().bytes; }

private:
  struct alignas(scratch_alignment) unit {
    std::byte bytes[scratch_alignment];
  };
  std::vector<unit> units_;
};

/// One run of a kernel, as all its blocks see it.
struct cpu_launch {
  cpu_launch(const graph_node& launched, cpu_context& shared);

  const graph_node& node;
  const kir::kernel& kernel;
  cpu_context& context;
  aligned_bytes parameters;
  /// Where each register is among a block's bytes, and last how many those are.
  std::vector<std::size_t> offsets;
  /// The instruction of each label.
  std::vector<std::size_t> labels;
};

/// Combines parts of one reduction in a tree, as a GPU does, where one running total would round far worse.
class cpu_total {
public:
  explicit cpu_total(const kir::total& reduction)
      : combine_(reduction.combine.code), size_(reduction.identity.type.size) {}

  void add(const std::byte* part);
  /// Combines all parts with what `total` holds.
  void add_to(std::byte* total) const;

private:
  void combine(const std::byte* left, std::byte* right) const;

  const callee& combine_;
  std::size_t size_;
  std::uint64_t count_ = 0;
  /// Number `k` holds a run of 2^k parts where bit `k` of the count is set.
  std::vector<aligned_bytes> runs_;
};

/// A block of a team. One thread stands for all of its threads.
class cpu_block {
public:
  cpu_block(const cpu_launch& launch, int number);

  /// Runs up to and past the next instruction that involves other blocks or nodes. It returns that one for
  /// the caller to carry out, or null at the end of the kernel.
  const kir::instruction* run();
  /// Ends a trade, once all blocks have reached it.
  void collect(const kir::trade_halos& trade);

  std::byte* bytes_of(kir::reg held) { return registers_.data() + launch_->offsets[held]; }
  bool flag(kir::reg held) { return *bytes_of(held) != std::byte{0}; }
  void set_flag(kir::reg held, bool holds) { *bytes_of(held) = static_cast<std::byte>(holds); }
  const std::byte* bytes_of(const kir::operand& source);
  void go_to(kir::label_id target) { next_ = launch_->labels[target]; }

private:
  std::uint64_t bits_of(const kir::operand& source);
  void set(kir::reg target, const void* bytes);
  std::byte* address_of(const kir::memory_operand& place);
  std::vector<function_operand> operands_of(const kir::function& called,
                                            std::span<const kir::operand> arguments);
  bool sync_with(kir::scope among, const std::optional<kir::vote>& votes);

  /// Calls `visit(begin, end)` for each run of the block's elements, with `of_warp` of them to a warp.
  template <class Visit>
  void for_each_row(index_t extent, int of_warp, const Visit& visit) const;
  index_t loaded_count(const kir::kept_array& kept);
  /// Those elements of an array that is kept on chip.
  void write_back(std::size_t kept, index_t begin, index_t end);

  // Each returns whether it has done all that the instruction asks.
  bool execute(const kir::move& move);
  bool execute(const kir::compute& compute);
  bool execute(const kir::locate& locate);
  bool execute(const kir::locate_dynamic& locate);
  bool execute(const kir::team_number& number);
  bool execute(const kir::block_number& number);
  bool execute(const kir::block_copy& copy);
  bool execute(const kir::trade_halos& trade);
  bool execute(const kir::clear_sums& sums);
  bool execute(const kir::hand_on_sums& sums);
  bool execute(const kir::owns& owns);
  bool execute(const kir::load_arrays& which);
  bool execute(const kir::store_arrays& /*all*/);
  bool execute(const kir::load& load);
  bool execute(const kir::store& store);
  bool execute(const kir::atomic& atomic);
  bool execute(const kir::read_clock& clock);
  bool execute(const kir::jump& jump);
  bool execute(const kir::call& call);
  bool execute(const kir::element_loop& loop);
  bool execute(const kir::set_condition& set);
  bool execute(const kir::sync& sync) { return !sync_with(sync.among, sync.votes); }
  bool execute(const kir::all_reduce& reduction) { return !sync_with(reduction.among, reduction.votes); }
  static bool execute(const kir::label& /*label*/) { return true; }
  /// A block's partial totals stay in its registers.
  static bool execute(const kir::write_partials& /*partials*/) { return true; }
  static bool execute(const kir::final_reduction& /*reduction*/) { return false; }
  static bool execute(const kir::last_block& /*last_block*/) { return false; }

  const cpu_launch* launch_;
  /// Among the blocks of all teams.
  int number_;
  aligned_bytes registers_;
  aligned_bytes shared_;
  /// A copy of each array that is kept on chip, of which only the block's own elements are set.
  std::vector<aligned_bytes> on_chip_;
  std::size_t next_ = 0;
  std::uint32_t cycles_ = 0;
};

} // namespace weft::detail
