#include "lowering/analysis/effects.hpp"

#include "lowering/analysis/queries.hpp"

#include <range/v3/algorithm/any_of.hpp>
#include <range/v3/algorithm/find_first_of.hpp>

namespace weft::detail {
namespace {

void add_effects(effects& all, const node& one) {
  const auto reads = [&](register_id id) { all.reads.push_back(id); };
  visit_operands(one, {.uses = [&](const expr& used) { for_each_register(used, reads); },
                       .reads = reads,
                       .writes = [&](register_id id) { all.writes.push_back(id); },
                       .accesses = [&](const memory_access& used) { all.memory.push_back(used); },
                       .calls = [&](const function_call& call,
                                    statement_id /*owner*/) { all.opaque = all.opaque || call.opaque; }});
  if (const auto* const host = one.as<host_node>())
    all.opaque = all.opaque || host->opaque;
  if (const auto* const step = one.as<step_node>())
    all.opaque = all.opaque || step->opaque;
  all.can_stop = all.can_stop || is_stop(one);
  // These find the launch's record by its number.
  if (is_stop(one) || one.is<begin_launch_node, receive_node, progress_node, cancellation_check_node>())
    reads(launch_register);
  if (one.is<begin_launch_node>())
    all.writes.push_back(launch_register);
}

template <class Root>
effects gather(const Root& root) {
  effects all;
  for_each_node(root, [&](const node& inner) { add_effects(all, inner); });
  return all;
}

bool share_any(const std::vector<register_id>& first, const std::vector<register_id>& second) {
  return ranges::find_first_of(first, second) != first.end();
}

} // namespace

effects effects_of(const node& root) { return gather(root); }
effects effects_of(const body& nodes) { return gather(nodes); }

effects own_effects(const node& holder) {
  effects all;
  add_effects(all, holder);
  return all;
}

std::vector<memory_access> accesses_of(const ir& program, effects done) {
  const auto add_vars = [&](const std::vector<register_id>& registers, bool writes) {
    for (const register_id id : registers)
      if (const register_info& held = program.registers[id]; held.address && held.is_variable())
        done.memory.push_back(
            {.begin = held.address->offset, .end = held.address->offset + held.type.size, .writes = writes});
  };
  add_vars(done.reads, false);
  add_vars(done.writes, true);
  return std::move(done.memory);
}

bool same_elements(const memory_access& first, const memory_access& second) {
  return first.elements && first.elements == second.elements && first.element_size == second.element_size;
}

bool memory_conflict(const effects& first, const effects& second) {
  if (first.opaque || second.opaque)
    return (first.opaque || !first.memory.empty()) && (second.opaque || !second.memory.empty());
  return ranges::any_of(first.memory, [&](const memory_access& one) {
    return ranges::any_of(second.memory, [&](const memory_access& other) { return conflict(one, other); });
  });
}

bool independent(const effects& first, const effects& second) {
  return !first.can_stop && !second.can_stop && !first.opaque && !second.opaque &&
         !memory_conflict(first, second) && !share_any(first.writes, second.reads) &&
         !share_any(first.reads, second.writes) && !share_any(first.writes, second.writes);
}

} // namespace weft::detail
