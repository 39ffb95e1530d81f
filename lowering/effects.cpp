#include "lowering/effects.hpp"

#include <range/v3/algorithm/any_of.hpp>
#include <range/v3/algorithm/find_first_of.hpp>

#include <algorithm>

namespace weft::detail {
namespace {

void add_argument(effects& all, const argument& used) {
  if (used.read)
    all.cells_read.push_back(used.cell);
  if (used.written)
    all.cells_written.push_back(used.cell);
}

void add_action(effects& all, const action& doer) {
  for (const argument& used : doer.arguments)
    add_argument(all, used);
  add_argument(all, doer.extent);
  if (doer.guard != no_cell)
    all.cells_read.push_back(doer.guard);
  if (doer.total != no_cell)
    all.cells_written.push_back(doer.total);
  if (doer.while_small != no_cell)
    add_argument(all, changing(doer.while_small));
  all.memory.insert(all.memory.end(), doer.memory.begin(), doer.memory.end());
  all.barrier = all.barrier || doer.barrier;
  all.can_stop = all.can_stop || doer.can_stop;
  all.uses_record = all.uses_record || doer.can_stop || doer.code == opcode::begin_launch ||
                    doer.code == opcode::receive || doer.code == opcode::publish_passes;
}

template <class Root>
effects gather(const Root& root) {
  effects all;
  for_each_node(root, [&](const node& inner) {
    if (inner.selector != no_cell)
      all.cells_read.push_back(inner.selector);
    if (inner.guard != no_cell)
      all.cells_read.push_back(inner.guard);
    for (const action& doer : inner.actions)
      add_action(all, doer);
  });
  return all;
}

bool share_any(const std::vector<cell_id>& first, const std::vector<cell_id>& second) {
  return ranges::find_first_of(first, second) != first.end();
}

} // namespace

effects effects_of(const action& doer) {
  effects all;
  add_action(all, doer);
  return all;
}

effects effects_of(const node& root) { return gather(root); }
effects effects_of(const block& nodes) { return gather(nodes); }

bool conflict(const memory_access& first, const memory_access& second) {
  return (first.writes || second.writes) &&
         std::max(first.begin, second.begin) < std::min(first.end, second.end);
}

bool same_elements(const memory_access& first, const memory_access& second) {
  return first.element_view != 0 && first.element_view == second.element_view &&
         first.element_size == second.element_size;
}

bool memory_conflict(const effects& first, const effects& second) {
  if (first.barrier || second.barrier)
    return (first.barrier || !first.memory.empty()) && (second.barrier || !second.memory.empty());
  return ranges::any_of(first.memory, [&](const memory_access& one) {
    return ranges::any_of(second.memory, [&](const memory_access& other) { return conflict(one, other); });
  });
}

bool independent(const effects& first, const effects& second) {
  return !first.can_stop && !second.can_stop && !first.barrier && !second.barrier &&
         !memory_conflict(first, second) && !share_any(first.cells_written, second.cells_read) &&
         !share_any(first.cells_read, second.cells_written) &&
         !share_any(first.cells_written, second.cells_written);
}

} // namespace weft::detail
