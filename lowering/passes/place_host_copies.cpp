#include "lowering/native_forms.hpp"
#include "lowering/passes/passes.hpp"

#include <range/v3/algorithm/contains.hpp>

namespace weft::detail {
namespace {

/// A kernel moves this much pinned memory sooner than a copy engine starts, and can stay resident.
constexpr std::size_t small_copy = 4096;

bool uses_memory(const action& doer, memory_kind kind) {
  return ranges::contains(doer.memory, kind, &memory_access::kind);
}

void place_in(ir& program, block& nodes, bool in_body, const target& device, bool host_drives) {
  const bool restricted = (in_body || device.in_body) && !host_drives;
  for (node& current : nodes) {
    for (block& body : current.bodies)
      place_in(program, body, in_body || current.kind != node_kind::parallel, device, host_drives);
    if (current.actions.empty())
      continue;
    const action& doer = current.actions.front();
    if (in_body && program.statements[doer.statement].source->unguarded)
      refuse(program, doer.statement,
             "it is unguarded, but a failure skips the loop or branch around it; move it outside");
    if (std::holds_alternative<host_node>(doer.native)) {
      if (restricted)
        refuse(program, doer.statement,
               "CUDA cannot call the host inside a loop or branch; record what it needs in a buffer and "
               "call it afterwards, or set host_drives in compile's options");
      continue;
    }
    const bool pageable = uses_memory(doer, memory_kind::pageable);
    if (!pageable && !uses_memory(doer, memory_kind::pinned))
      continue;
    const native_work work =
        current.kind == node_kind::sweep ? copy_or_fill_form(program, doer) : native_work{};
    const auto* const copy = std::get_if<copy_node>(&work);
    if (pageable && copy == nullptr)
      refuse(program, doer.statement,
             "it views pageable host memory, which a GPU cannot reach; copy(...) it whole to or from a "
             "buffer, or keep it in a pinned_buffer");
    if (pageable && restricted)
      refuse(program, doer.statement,
             "CUDA cannot copy pageable host memory inside a loop or branch; use a pinned_buffer, move "
             "the copy outside, or set host_drives in compile's options");
    if (copy != nullptr && (pageable || copy->bytes > small_copy))
      current = as_native(std::move(current), work);
  }
}

} // namespace

void place_host_copies(ir& program, const target& device, bool host_drives) {
  place_in(program, program.body, false, device, host_drives);
}

} // namespace weft::detail
