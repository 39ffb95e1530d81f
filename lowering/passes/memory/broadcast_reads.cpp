#include "lowering/analysis/effects.hpp"
#include "lowering/analysis/queries.hpp"
#include "lowering/passes/passes.hpp"

#include <range/v3/algorithm/any_of.hpp>

// Whatever steers control flow must have the same bits in every thread, or the team splits at a sync.
namespace weft::detail {
namespace {

/// What the other problems of `batch` may change while one reads it.
address_set contended_memory(const ir& program, const batch_node& batch) {
  effects done = effects_of(batch.work);
  std::erase_if(done.memory, [&](const memory_access& used) {
    const bool is_work_slot = used.begin >= first_symbolic_address && used.element_size == 0;
    // Problems that write by position have slices of their own.
    return (used.writes && used.elements) || is_work_slot || is_scratch(program, used) ||
           is_private(batch, {.offset = used.begin});
  });
  return address_set(done.memory, !done.opaque);
}

/// The host may change pinned memory while a launch runs, and a loop may wait for that through a slot too.
bool may_change(const ir& program, const memory_access& memory, bool in_loop) {
  const bool in_slot =
      !program.parameters.empty() && memory.begin >= first_symbolic_address && memory.element_size != 0;
  return memory.kind == memory_kind::pinned || (in_loop && in_slot);
}

void broadcast(ir& program, node current, bool in_loop, const std::optional<address_set>& contended,
               body& out) {
  auto* const load = current.as<load_node>();
  auto* const call = current.as<evaluate_node>();
  const auto is_contended = [&](const memory_access& used) {
    return contended && contended->overlaps(address_range{.begin = used.begin, .end = used.end});
  };
  const bool varies =
      (load != nullptr && (may_change(program, load->memory, in_loop) || is_contended(load->memory))) ||
      (call != nullptr && current.shares != kernel_sharing::none &&
       (call->call.varies || (contended && call->call.opaque) ||
        ranges::any_of(call->call.memory, is_contended)));
  if (!varies) {
    out.push_back(std::move(current));
    return;
  }
  const register_id target = load != nullptr ? load->target : call->target;
  const data_type type = program.registers[target].type;
  auto [place, shared] = add_work_slot(program, type.size);
  if (load != nullptr) {
    out.push_back(serving(
        current,
        relay_node{.from = load->address, .to = place, .type = type, .memory = {load->memory, shared}}));
  } else {
    call->call.memory.push_back(shared);
    out.push_back(serving(current, once_node{.call = std::move(call->call), .result = place}));
  }
  shared.writes = false;
  out.push_back(serving(current, load_node{.target = target, .address = place, .memory = shared}));
}

/// `contended` is empty outside batches.
void broadcast_in(ir& program, body& nodes, bool in_loop, const std::optional<address_set>& contended) {
  rewrite_nodes(nodes, [&](node current, body& out) {
    if (auto* const batch = current.as<batch_node>(); batch != nullptr && !contended)
      broadcast_in(program, batch->work, in_loop, contended_memory(program, *batch));
    else
      for (body& inner : bodies_of(current))
        broadcast_in(program, inner, in_loop || current.is<loop_node>(), contended);
    broadcast(program, std::move(current), in_loop, contended, out);
  });
}

} // namespace

void broadcast_reads(ir& program) { broadcast_in(program, program.nodes, false, std::nullopt); }

} // namespace weft::detail
