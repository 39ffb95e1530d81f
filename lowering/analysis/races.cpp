#include "lowering/analysis/races.hpp"

#include "lowering/analysis/effects.hpp"
#include "lowering/analysis/queries.hpp"
#include "lowering/snippets/snippet.hpp"

#include <range/v3/algorithm/all_of.hpp>
#include <range/v3/algorithm/any_of.hpp>

#include <limits>

namespace weft::detail {
namespace {

/// Whether `other` is a slice like those of `slices`, so that it is one of them or apart from all.
bool lines_up(const memory_access& slices, const memory_access& other) {
  const std::uint64_t length = slices.slice_bytes;
  if (length == 0 || slices.element_size != other.element_size || other.begin < slices.begin ||
      (other.begin - slices.begin) % length != 0)
    return false;
  return other.slice_bytes == length || (other.elements == address(address_space::absolute, other.begin) &&
                                         other.end - other.begin <= length);
}

bool accesses_race(const thread_access& first, const thread_access& second) {
  const memory_access& one = first.memory;
  const memory_access& other = second.memory;
  const bool same_positions = same_elements(one, other) || lines_up(one, other) || lines_up(other, one);
  const bool same_thread =
      (first.by_leader && second.by_leader) ||
      (!first.by_leader && !second.by_leader && same_positions && first.vectorised == second.vectorised);
  return conflict(first.memory, second.memory) && !same_thread && second.threads > first.awaited_by;
}

} // namespace

bool combines_from_memory(const node& one) {
  const auto* const loop = one.as<parallel_loop>();
  return loop != nullptr && ranges::any_of(loop->steps, [](const element_step& step) {
           const snippet* const code = step.reduces ? step.reduces->combine.code : nullptr;
           return code != nullptr && (code->seen.reaches_unknown || !code->seen.pointers.empty());
         });
}

thread_accesses thread_accesses_of(const node& root) {
  thread_accesses all;
  for_each_node(root, [&](const node& inner) {
    effects done = own_effects(inner);
    if (done.opaque)
      done.memory.push_back({.end = std::numeric_limits<std::uint64_t>::max(), .writes = true});
    std::erase_if(done.memory, [](const memory_access& used) { return used.is_banded; });
    const auto* const loop = inner.as<parallel_loop>();
    thread_access made{.memory = {},
                       .by_leader = needs_leader(inner) && !is_by_owner(inner),
                       .vectorised = loop != nullptr && loop->vectorised};
    if (made.by_leader)
      made.threads = 1;
    else if (loop != nullptr && !loop->by_warps && !combines_from_memory(inner))
      made.threads = std::max<index_t>(loop->bounds.most, 1);
    for (memory_access& used : done.memory)
      all.emplace_back(made).memory = std::move(used);
  });
  return all;
}

void outdate(thread_accesses& earlier, const node& root) {
  if (earlier.empty())
    return;
  for (const register_id set : effects_of(root).writes)
    for (thread_access& one : earlier)
      if (one.memory.elements && reads_register(*one.memory.elements, set))
        one.memory.elements.reset();
}

bool race(const thread_accesses& earlier, const thread_accesses& later) {
  return ranges::any_of(earlier, [&](const thread_access& first) {
    return ranges::any_of(later, [&](const thread_access& second) { return accesses_race(first, second); });
  });
}

bool is_steady(const loop_node& loop) {
  return ranges::all_of(loop.iteration, [](const node& step) {
    if (const auto* const end = step.as<end_iteration_node>();
        end != nullptr && end->request.watches_siblings)
      return false;
    if (const auto* const elements = step.as<parallel_loop>())
      return !step.predicate && is_constant(elements->extent) && !reduces(step);
    return !step.predicate && step.is_scalar() && !syncs_team(step);
  });
}

bool runs_freely(const node& root) {
  const auto* const loop = root.as<loop_node>();
  if (loop == nullptr || !is_steady(*loop))
    return false;
  const thread_accesses all = thread_accesses_of(root);
  thread_accesses earlier = all;
  outdate(earlier, root);
  return !race(earlier, all);
}

} // namespace weft::detail
