#include "lowering/analysis/effects.hpp"
#include "lowering/passes/kernels/native_forms.hpp"
#include "lowering/passes/passes.hpp"

#include <range/v3/algorithm/contains.hpp>

namespace weft::detail {
namespace {

/// A kernel moves this much pinned memory sooner than a copy engine starts, and can stay resident.
constexpr std::size_t small_copy = 4096;

void place(const ir& program, node& current, bool restricted) {
  if (current.is<host_node>()) {
    if (restricted)
      refuse(program, current.statement,
             "an embedded workflow cannot call the host inside a loop or branch; record what it needs in a "
             "buffer and "
             "call it afterwards, or compile the workflow and launch it");
    return;
  }
  const std::vector<memory_access> memory = own_effects(current).memory;
  const bool pageable = ranges::contains(memory, memory_kind::pageable, &memory_access::kind);
  if (!pageable && !ranges::contains(memory, memory_kind::pinned, &memory_access::kind))
    return;
  const std::optional<node_form> work = copy_or_fill_form(program, current);
  const auto* const copy = work ? std::get_if<copy_node>(&*work) : nullptr;
  if (pageable && copy == nullptr)
    refuse(program, current.statement,
           "it views pageable host memory, which a GPU cannot reach; copy(...) it whole to or from a "
           "buffer, or keep it in a pinned_buffer");
  if (pageable && restricted)
    refuse(program, current.statement,
           "CUDA cannot copy pageable host memory inside a loop or branch; use a pinned_buffer, move "
           "the copy outside, or set host_drives in compile's options");
  if (copy != nullptr && (pageable || copy->bytes > small_copy))
    current.form = *copy;
}

void place_in(const ir& program, body& nodes, bool in_body, const target& device, bool host_drives) {
  for (node& current : nodes) {
    for (body& inner : bodies_of(current))
      place_in(program, inner, in_body || !current.is<fork_node>(), device, host_drives);
    if (in_body && program.statements[current.statement].source->unguarded)
      refuse(program, current.statement,
             "it is unguarded, but a failure skips the loop or branch around it; move it outside");
    place(program, current, (in_body || device.in_body) && !host_drives);
  }
}

} // namespace

void place_host_copies(ir& program, const target& device, bool host_drives) {
  place_in(program, program.nodes, false, device, host_drives);
}

} // namespace weft::detail
