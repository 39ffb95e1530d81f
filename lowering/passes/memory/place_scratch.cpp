#include "lowering/passes/passes.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace weft::detail {
namespace {

/// Returns the end of the scratch that `nodes` use, which starts at `start`.
std::size_t place(body& nodes, std::size_t start) {
  std::size_t end = start;
  for (node& current : nodes) {
    std::size_t branch_start = start;
    for (body& inner : bodies_of(current)) {
      const std::size_t branch_end = place(inner, branch_start);
      end = std::max(end, branch_end);
      if (current.is<fork_node>())
        branch_start = branch_end;
    }
    if (auto* const step = current.as<step_node>()) {
      step->scratch_offset = start;
      end = std::max(end, start + round_up(step->scratch_size, scratch_alignment));
    }
  }
  return end;
}

} // namespace

void place_scratch(ir& program) {
  // What stages keep between them comes first.
  program.scratch_size = place(program.nodes, program.scratch_size);
  for_each_node(program.nodes, [&](node& current) {
    auto* const step = current.as<step_node>();
    if (step == nullptr || step->scratch_size == 0)
      return;
    step->memory.push_back(use_scratch(program, step->scratch_offset, step->scratch_size));
    add_note(program, current.statement,
             fmt::format("uses {} of the program's {} bytes of scratch", step->scratch_size,
                         program.scratch_size));
  });
}

} // namespace weft::detail
