#include "lowering/analysis/effects.hpp"
#include "lowering/analysis/queries.hpp"
#include "lowering/analysis/races.hpp"
#include "lowering/passes/passes.hpp"

#include <range/v3/algorithm/any_of.hpp>
#include <range/v3/algorithm/contains.hpp>

namespace weft::detail {
namespace {

void add_all(thread_accesses& pending, const thread_accesses& added) {
  for (const thread_access& one : added)
    if (!ranges::contains(pending, one))
      pending.push_back(one);
}

/// A reduction's operator that reads memory may read any element in any thread.
thread_accesses late_accesses_of(const node& one) {
  thread_accesses all = combines_from_memory(one) ? thread_accesses_of(one) : thread_accesses{};
  for (thread_access& late : all) {
    late.memory.elements.reset();
    late.memory.slice_bytes = 0;
  }
  return all;
}

/// What an iteration touches before its first sync of the team, which orders all that follows.
thread_accesses opening_accesses(const body& iteration) {
  thread_accesses all;
  for (const node& current : iteration) {
    add_all(all, thread_accesses_of(current));
    add_all(all, late_accesses_of(current));
    if (!current.predicate &&
        (syncs_team(current) || (reduces(current) && current.as<parallel_loop>()->syncs)))
      break;
  }
  return all;
}

/// Goes through one body. A reduction makes the threads wait for each other, but orders memory only if it
/// `syncs`. That costs fences, so it is asked for only when a later access turns out to need it.
class sync_placer {
public:
  /// `first_block` is the number of positions that are all in the first of several blocks, or zero.
  sync_placer(index_t first_block, thread_accesses pending)
      : first_block_(first_block), pending_(std::move(pending)) {}

  void add(node current) {
    const thread_accesses own = thread_accesses_of(current);
    if (current.is_construct()) {
      outdate(before_reduction_, current);
      if (race(before_reduction_, own))
        make_reduction_sync();
    }
    if (current.is<loop_node>())
      outdate_all(current);
    if (current.is<branch_node, fork_node>())
      forget_arms();
    else
      order_before(own, current.statement);

    if (current.is_construct())
      add_construct(current);
    else if (!current.is<exchange_node>())
      add_all(pending_, own);
    outdate_all(current);
    if (reduces(current) && !current.predicate) {
      forget_arms();
      add_all(before_reduction_, std::exchange(pending_, {}));
      reduction_ = out_.size();
    }
    add_all(pending_, late_accesses_of(current));
    out_.push_back(std::move(current));
  }

  void order_before(const thread_accesses& later, statement_id owner) {
    if (race(pending_, later) && !order_in_block(later, owner)) {
      out_.push_back({.form = sync_node{}, .statement = owner});
      pending_.clear();
      before_reduction_.clear();
      arms_.clear();
      return;
    }
    if (race(before_reduction_, later))
      make_reduction_sync();
    for (open_arm& arm : arms_) {
      if (!race(arm.pending, later))
        continue;
      bodies_of(out_[arm.branch])[arm.number].push_back({.form = sync_node{}, .statement = owner});
      arm.pending.clear();
    }
  }

  void outdate_all(const node& changer) {
    outdate(pending_, changer);
    outdate(before_reduction_, changer);
    for (open_arm& arm : arms_)
      outdate(arm.pending, changer);
  }

  /// Gives `nodes` their new content, and returns what has been touched since the last sync.
  thread_accesses finish(body& nodes) {
    nodes = std::move(out_);
    forget_arms();
    add_all(pending_, before_reduction_);
    return std::move(pending_);
  }

  static thread_accesses place(body& nodes, index_t first_block, thread_accesses pending) {
    sync_placer placer(first_block, std::move(pending));
    for (node& current : nodes)
      placer.add(std::move(current));
    return placer.finish(nodes);
  }

private:
  /// An arm of the latest branch. If only that races with what follows, it gets the sync, which then costs
  /// nothing when the arm is not taken.
  struct open_arm {
    std::size_t branch;
    std::size_t number;
    thread_accesses pending;
  };

  void forget_arms() {
    for (const open_arm& arm : std::exchange(arms_, {}))
      add_all(pending_, arm.pending);
  }

  /// Adds a sync of each block alone, if that is enough.
  bool order_in_block(const thread_accesses& later, statement_id owner) {
    thread_accesses after = pending_;
    for (thread_access& one : after)
      one.awaited_by = one.threads <= first_block_ ? first_block_ : 0;
    if (race(after, later))
      return false;
    pending_ = std::move(after);
    out_.push_back({.form = sync_node{.in_block = true}, .statement = owner});
    return true;
  }

  void make_reduction_sync() {
    out_[reduction_].as<parallel_loop>()->syncs = true;
    before_reduction_.clear();
  }

  void add_construct(node& current) {
    if (auto* const loop = current.as<loop_node>()) {
      sync_placer inside(first_block_, {});
      for (node inner : loop->iteration)
        inside.add(std::move(inner));
      inside.outdate_all(current);
      inside.order_before(opening_accesses(inside.out_), current.statement);
      add_all(pending_, inside.finish(loop->iteration));
    } else if (auto* const branch = current.as<branch_node>()) {
      const thread_accesses before = pending_;
      if (!branch->is_switch() && branch->arms.size() == 2 && !current.predicate)
        pending_.clear();
      for (std::size_t number = 0; number < branch->arms.size(); ++number)
        arms_.push_back({.branch = out_.size(),
                         .number = number,
                         .pending = place(branch->arms[number], first_block_, before)});
    } else {
      for (body& one : bodies_of(current))
        pending_ = place(one, first_block_, std::move(pending_));
    }
  }

  index_t first_block_;
  body out_;
  /// What has been touched since the last sync, after the last reduction and up to it.
  thread_accesses pending_;
  thread_accesses before_reduction_;
  std::vector<open_arm> arms_;
  std::size_t reduction_ = 0;
};

/// A block may write back only what no other block is still to load.
bool needs_last_block(const ir& program, const region_node& region) {
  const effects done = effects_of(region.content);
  const bool writes_back = ranges::any_of(
      done.writes, [&](register_id set) { return program.registers[set].address.has_value(); });
  const node& last = region.content.back();
  return region.team.kind != team_kind::one_block && region.form != region_form::batch &&
         (region.form == region_form::resident || done.can_stop || writes_back || last.is_scalar() ||
          reduces(last));
}

void place_in(const ir& program, node& whole) {
  region_node& region = *whole.as<region_node>();
  body tail;
  const bool has_last_block = needs_last_block(program, region);
  if (has_last_block) {
    auto start = region.content.end();
    while (start != region.content.begin() && std::prev(start)->is_scalar())
      --start;
    tail.assign(std::make_move_iterator(start), std::make_move_iterator(region.content.end()));
    region.content.erase(start, region.content.end());
  }
  const team_shape& team = region.team;
  const bool has_first_block = team.blocks > 1 && team.kind != team_kind::spread;
  sync_placer::place(region.content, has_first_block ? std::min<index_t>(team.threads, team.run_length()) : 0,
                     {});
  const bool tail_reduces = region.team.kind == team_kind::spread && !region.content.empty();
  sync_placer::place(tail, 0, tail_reduces ? late_accesses_of(region.content.back()) : thread_accesses{});
  if (has_last_block)
    region.content.push_back({.form = last_block_node{}, .statement = whole.statement});
  append(region.content, std::move(tail));
}

} // namespace

void place_syncs(ir& program) {
  for_each_graph_body(program.nodes, [&](body& nodes) {
    for (node& current : nodes)
      if (current.is<region_node>())
        place_in(program, current);
  });
}

} // namespace weft::detail
