#include "lowering/analysis/effects.hpp"
#include "lowering/analysis/queries.hpp"
#include "lowering/analysis/races.hpp"
#include "lowering/passes/passes.hpp"
#include "lowering/snippets/snippet.hpp"

#include <range/v3/algorithm/any_of.hpp>
#include <range/v3/algorithm/contains.hpp>

namespace weft::detail {
namespace {

void add_all(thread_accesses& pending, const thread_accesses& added) {
  for (const thread_access& one : added)
    if (!ranges::contains(pending, one))
      pending.push_back(one);
}

/// Whether it has a reduction whose operator reads memory, which threads still do after they have met.
bool combines_from_memory(const node& one) {
  const auto* const loop = one.as<parallel_loop>();
  return loop != nullptr && ranges::any_of(loop->steps, [](const element_step& step) {
           const snippet* const code = step.reduces ? step.reduces->combine.code : nullptr;
           return code != nullptr && (code->seen.reaches_unknown || !code->seen.pointers.empty());
         });
}

/// Such an operator may read any element in any thread.
thread_accesses late_accesses_of(const node& one) {
  thread_accesses all = combines_from_memory(one) ? thread_accesses_of(one) : thread_accesses{};
  for (thread_access& late : all) {
    late.memory.elements.reset();
    late.memory.slice_bytes = 0;
  }
  return all;
}

/// Goes through one body. A reduction makes the threads wait for each other, but orders memory only if it
/// `syncs`. That costs fences, so it is asked for only when a later access turns out to need it.
class sync_placer {
public:
  explicit sync_placer(thread_accesses pending) : pending_(std::move(pending)) {}

  void add(node current) {
    const thread_accesses own = thread_accesses_of(current);
    if (current.is_construct()) {
      outdate(before_reduction_, current);
      if (race(before_reduction_, own))
        make_reduction_sync();
    }
    if (current.is<loop_node>())
      outdate(pending_, current);
    if (!current.is<branch_node, fork_node>())
      order_before(own, current.statement);

    if (current.is_construct())
      add_construct(current, own);
    else if (!current.is<exchange_node>())
      add_all(pending_, own);
    outdate(pending_, current);
    outdate(before_reduction_, current);
    if (reduces(current) && !current.predicate) {
      add_all(before_reduction_, std::exchange(pending_, {}));
      reduction_ = out_.size();
    }
    add_all(pending_, late_accesses_of(current));
    out_.push_back(std::move(current));
  }

  void order_before(const thread_accesses& later, statement_id owner) {
    if (race(pending_, later)) {
      out_.push_back({.form = sync_node{}, .statement = owner});
      pending_.clear();
      before_reduction_.clear();
    } else if (race(before_reduction_, later)) {
      make_reduction_sync();
    }
  }

  void outdate_all(const node& loop) {
    outdate(pending_, loop);
    outdate(before_reduction_, loop);
  }

  /// Gives `nodes` their new content, and returns what has been touched since the last sync.
  thread_accesses finish(body& nodes) {
    nodes = std::move(out_);
    add_all(pending_, before_reduction_);
    return std::move(pending_);
  }

  static thread_accesses place(body& nodes, thread_accesses pending) {
    sync_placer placer(std::move(pending));
    for (node& current : nodes)
      placer.add(std::move(current));
    return placer.finish(nodes);
  }

private:
  void make_reduction_sync() {
    out_[reduction_].as<parallel_loop>()->syncs = true;
    before_reduction_.clear();
  }

  void add_construct(node& current, const thread_accesses& all) {
    if (auto* const loop = current.as<loop_node>()) {
      sync_placer inside({});
      for (node inner : loop->iteration)
        inside.add(std::move(inner));
      inside.outdate_all(current);
      inside.order_before(all, current.statement);
      add_all(pending_, inside.finish(loop->iteration));
    } else if (auto* const branch = current.as<branch_node>()) {
      const thread_accesses before = pending_;
      if (!branch->is_switch() && branch->arms.size() == 2 && !current.predicate)
        pending_.clear();
      for (body& arm : branch->arms)
        add_all(pending_, place(arm, before));
    } else {
      for (body& one : bodies_of(current))
        pending_ = place(one, std::move(pending_));
    }
  }

  body out_;
  /// What has been touched since the last sync, after the last reduction and up to it.
  thread_accesses pending_;
  thread_accesses before_reduction_;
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
  sync_placer::place(region.content, {});
  const bool tail_reduces = region.team.kind == team_kind::spread && !region.content.empty();
  sync_placer::place(tail, tail_reduces ? late_accesses_of(region.content.back()) : thread_accesses{});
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
