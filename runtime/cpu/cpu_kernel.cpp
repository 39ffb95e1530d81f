#include "runtime/cpu/cpu_block.hpp"

#include <weft/dsl/core/errors.hpp>

#include <range/v3/algorithm/any_of.hpp>

#include <algorithm>
#include <cstring>
#include <numeric>

namespace weft::detail {
namespace {

class cpu_team {
public:
  cpu_team(const cpu_launch& launch, int number)
      : context_(&launch.context), order_(static_cast<std::size_t>(launch.kernel.team.blocks)) {
    std::iota(order_.begin(), order_.end(), 0);
    blocks_.reserve(order_.size());
    for (const int block : order_)
      blocks_.emplace_back(launch, number * launch.kernel.team.blocks + block);
  }

  /// Runs up to the next sync, and returns whether the kernel has ended instead.
  bool advance() {
    if (context_->shuffles)
      std::shuffle(order_.begin(), order_.end(), context_->random);
    std::optional<const kir::instruction*> common;
    for (const int number : order_) {
      const kir::instruction* const reached = run_to_sync(blocks_[number]);
      if (common.value_or(reached) != reached)
        throw internal_error("the blocks of a kernel wait at different syncs");
      common = reached;
    }
    const kir::instruction* const met = common.value_or(nullptr);
    if (const auto* const reduction = std::get_if<kir::all_reduce>(met)) {
      reduce(reduction->totals, blocks_);
      count(reduction->votes);
    } else if (const auto* const sync = std::get_if<kir::sync>(met)) {
      count(sync->votes);
    } else if (const auto* const trade = std::get_if<kir::trade_halos>(met)) {
      for (cpu_block& block : blocks_)
        block.collect(*trade);
    }
    return met == nullptr;
  }

private:
  const kir::instruction* run_to_sync(cpu_block& block) {
    for (;;) {
      const kir::instruction* const reached = block.run();
      if (const auto* const last_block = std::get_if<kir::last_block>(reached))
        depart(block, *last_block);
      else if (const auto* const reduction = std::get_if<kir::final_reduction>(reached))
        reduce(reduction->totals, {&block, 1});
      else
        return reached;
    }
  }

  void depart(cpu_block& block, const kir::last_block& last_block) {
    any_stopped_ = any_stopped_ || block.flag(last_block.stopped);
    const bool is_last = ++departures_ == blocks_.size();
    block.set_flag(kir::leader, is_last);
    block.set_flag(last_block.stopped, any_stopped_);
    if (!is_last)
      block.go_to(last_block.others);
  }

  /// Gives `takers` the totals of all blocks.
  void reduce(const std::vector<kir::total>& totals, std::span<cpu_block> takers) {
    for (const kir::total& one : totals) {
      const std::size_t size = one.identity.type.size;
      cpu_total parts(one);
      for (cpu_block& block : std::span(blocks_).first(blocks_.size() - 1))
        parts.add(block.bytes_of(one.held));
      aligned_bytes total(size);
      std::memcpy(total.data(), blocks_.back().bytes_of(one.held), size);
      parts.add_to(total.data());
      for (cpu_block& block : takers)
        std::memcpy(block.bytes_of(one.held), total.data(), size);
    }
  }

  void count(const std::optional<kir::vote>& votes) {
    if (!votes)
      return;
    const bool carried =
        ranges::any_of(blocks_, [cast = votes->cast](cpu_block& block) { return block.flag(cast); });
    for (cpu_block& block : blocks_)
      block.set_flag(votes->result, carried);
  }

  cpu_context* context_;
  std::vector<int> order_;
  std::vector<cpu_block> blocks_;
  std::size_t departures_ = 0;
  bool any_stopped_ = false;
};

/// The teams of a batch take turns, so that an endless problem keeps no other from failing.
class kernel_task final : public cpu_task {
public:
  kernel_task(const graph_node& kernel, cpu_context& context) : launch_(kernel, context) {
    for (int number = 0; number < std::max(launch_.kernel.team.copies, 1); ++number)
      teams_.emplace_back(launch_, number);
  }

  bool advance() override {
    if (launch_.context.shuffles)
      std::shuffle(teams_.begin(), teams_.end(), launch_.context.random);
    std::vector<cpu_team> running;
    for (cpu_team& team : teams_)
      if (!team.advance())
        running.push_back(std::move(team));
    teams_ = std::move(running);
    return teams_.empty();
  }

private:
  cpu_launch launch_;
  std::vector<cpu_team> teams_;
};

} // namespace

std::unique_ptr<cpu_task> start_kernel(const graph_node& kernel, cpu_context& context) {
  return std::make_unique<kernel_task>(kernel, context);
}

} // namespace weft::detail
