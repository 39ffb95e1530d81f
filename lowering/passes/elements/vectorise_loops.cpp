#include "lowering/analysis/kernel_size.hpp"
#include "lowering/passes/passes.hpp"

#include <range/v3/algorithm/all_of.hpp>

#include <bit>

namespace weft::detail {
namespace {

bool allows_vectors(const element_step& step) {
  const callee& target = step.call.target;
  if (step.call.minds_lanes || step.call.in_place)
    return false;
  bool has_elements = false;
  for (const parameter_type& parameter :
       std::span(target.function->parameters, target.function->parameter_count)) {
    // Neighbouring threads would gather four elements apart.
    if (parameter.kind == parameter_kind::array)
      return false;
    if (parameter.kind > parameter_kind::element_out)
      continue;
    has_elements = true;
    if (parameter.type.size > 4 || !std::has_single_bit(parameter.type.size))
      return false;
  }
  return has_elements && ranges::all_of(step.call.memory, [](const memory_access& used) {
           return !used.elements || used.is_aligned;
         });
}

} // namespace

void vectorise_loops(ir& program, const target& device) {
  // A shorter loop would leave threads with nothing to do.
  const index_t shortest = index_t{device.multiprocessors} * device.block_threads * vector_width * 4;
  for_each_node(program.nodes, [&](node& current) {
    if (auto* const loop = current.as<parallel_loop>())
      loop->vectorised = loop->bounds.likely >= shortest && ranges::all_of(loop->steps, allows_vectors) &&
                         (current.shares == kernel_sharing::none || is_light(current));
  });
}

} // namespace weft::detail
