#include "lowering/kernel_needs.hpp"

namespace weft::detail {

kernel_choice kernels_for_node(const ir& program, const node& root) {
  kernel_choice choice;
  for_each_action(root,
                  [&](const action& doer) { choice = choice & program.kernels.able_to_run(doer.operation); });
  return choice;
}

std::size_t own_frame_bytes(const ir& program, const node& part) {
  // Its own instruction, a barrier, a guard or its functions, and for a sweep its heading; a reduction
  // publishes and collects.
  constexpr std::size_t per_action = 4 * sizeof(instruction);
  constexpr std::size_t per_reduction = 4 * sizeof(instruction);
  std::size_t bytes = 0;
  const auto add_cell = [&](cell_id held) {
    bytes += words_for(program.cells[held].size) * (word_size + sizeof(transfer));
  };
  bytes += part.bodies.size() * per_action;
  if (part.guard != no_cell)
    add_cell(part.guard);
  for (const action& doer : part.actions) {
    bytes += per_action + (doer.total != no_cell ? per_reduction : 0);
    if (doer.total != no_cell)
      add_cell(doer.total);
    for (const argument& used : doer.arguments) {
      bytes += sizeof(frame_offset) + (used.constant ? words_for(used.constant->size) * word_size : 0);
      if (used.cell != no_cell)
        add_cell(used.cell);
    }
  }
  return bytes;
}

std::size_t frame_bytes(const ir& program, const node& root) {
  std::size_t bytes = 0;
  for_each_node(root, [&](const node& part) { bytes += own_frame_bytes(program, part); });
  return bytes;
}

std::size_t reduction_scratch(const node& sweep, const action& call, int threads) {
  if (call.total == no_cell)
    return 0;
  const auto values = threads / warp_width + (sweep.actions.size() > 1 ? threads : 0);
  return round_up(static_cast<std::size_t>(values) * call.operation->total_size, max_alignment);
}

std::size_t reduction_scratch(const node& sweep, int threads) {
  std::size_t bytes = 0;
  for (const action& call : sweep.actions)
    bytes += reduction_scratch(sweep, call, threads);
  return bytes;
}

} // namespace weft::detail
