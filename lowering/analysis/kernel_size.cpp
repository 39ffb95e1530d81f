#include "lowering/analysis/kernel_size.hpp"

#include "lowering/analysis/effects.hpp"
#include "lowering/analysis/queries.hpp"
#include "lowering/analysis/teams.hpp"
#include "lowering/snippets/snippet.hpp"

#include <range/v3/algorithm/all_of.hpp>

#include <algorithm>

namespace weft::detail {
namespace {

constexpr int light_instructions = 150;
constexpr std::size_t light_result = 16;

void add_expr(kernel_size& size, const expr& used) {
  ++size.operations;
  if (is_large(used.type()))
    size.shared_bytes += used.type().size;
  if (const auto* const computed = used.as<operation_expr>())
    for (const expr& part : computed->operands)
      add_expr(size, part);
  else
    size.parameter_bytes += is_large(used.type()) ? word_size : round_up(used.type().size, word_size);
}

} // namespace

bool kernel_size::fits(const kernel_size& limit) const {
  return calls <= limit.calls && operations <= limit.operations && parameter_bytes <= limit.parameter_bytes &&
         shared_bytes <= limit.shared_bytes;
}

kernel_size& kernel_size::operator+=(const kernel_size& other) {
  calls += other.calls;
  operations += other.operations;
  parameter_bytes += other.parameter_bytes;
  shared_bytes += other.shared_bytes;
  return *this;
}

std::size_t shared_size_of(const chip_array& array, const team_shape& team) {
  return array.in_registers
             ? 0
             : static_cast<std::size_t>(team.share_of(array.size) * team.threads) * array.element.size;
}

kernel_size own_size(const node& holder) {
  // A node that can stop finds the launch's record through parameters.
  kernel_size size{.operations = 1 + bodies_of(holder).size(),
                   .parameter_bytes = is_stop(holder) ? 8 * word_size : 0};
  const auto add_call = [&](const function_call& call, statement_id /*owner*/) {
    const callee& target = call.target;
    ++size.calls;
    size.parameter_bytes += round_up(target.code != nullptr ? target.code->closure_size : 0, max_alignment);
    size.parameter_bytes += target.function->result.size;
    size.shared_bytes += is_large(target.function->result) ? target.function->result.size : 0;
  };
  visit_operands(holder, {.uses = [&](const expr& used) { add_expr(size, used); },
                          .writes =
                              [&](register_id /*id*/) {
                                ++size.operations;
                                size.parameter_bytes += word_size;
                              },
                          .calls = add_call});
  return size;
}

kernel_size size_of(const node& root) {
  kernel_size size;
  for_each_node(root, [&](const node& inner) { size += own_size(inner); });
  return size;
}

index_t turns_of(const element_step& step) { return divide_up(step.trips, batch_depth); }

double instructions_per_element(const parallel_loop& loop) {
  double instructions = 0;
  for (const element_step& step : loop.steps) {
    const snippet* const code = step.call.target.code;
    instructions += static_cast<double>(turns_of(step)) * (code != nullptr ? code->seen.instructions : 1);
  }
  return instructions;
}

std::size_t own_shared_bytes(const ir& program, const node& whole) {
  // Its size counts only the large scalars that it reads.
  std::size_t bytes = size_of(whole).shared_bytes;
  for (const register_id set : effects_of(whole).writes)
    if (const data_type type = program.registers[set].type; is_large(type))
      bytes += round_up(type.size, max_alignment);
  std::size_t most_totals = 0;
  for_each_node(whole, [&](const node& inner) {
    std::size_t totals = 0;
    if (const auto* const loop = inner.as<parallel_loop>())
      for (const element_step& step : loop->steps)
        totals += round_up(step.call.target.function->result.size, max_alignment);
    most_totals = std::max(most_totals, totals);
  });
  return bytes +
         4 * most_totals * static_cast<std::size_t>(whole.as<region_node>()->team.threads / warp_width);
}

std::size_t shared_for_arrays(const target& device) { return device.shared_bytes / 4 * 3; }

std::size_t shared_for_steps(const target& device) { return device.shared_bytes - shared_for_arrays(device); }

std::size_t shared_size_of(const chip_grid& grid, const region_node& region) {
  return round_up(static_cast<std::size_t>(region.team.band + 2 * region.grids.halo) * grid.element_size,
                  max_alignment);
}

std::size_t shared_size_of_grids(const region_node& region) {
  std::size_t bytes = 0;
  for (const chip_grid& grid : region.grids.all)
    bytes += shared_size_of(grid, region);
  return bytes;
}

bool allows_shared(const node& whole) {
  bool allows = true;
  for_each_node(whole, [&](const node& inner) {
    visit_operands(inner, {.calls = [&](const function_call& call, statement_id /*owner*/) {
                     allows = allows && !call.target.code->seen.needs_global;
                   }});
    if (const auto* const loop = inner.as<parallel_loop>())
      for (const element_step& step : loop->steps)
        allows = allows && !(step.reduces && step.reduces->combine.code->seen.needs_global);
  });
  return allows;
}

bool is_light(const node& root) {
  bool light = true;
  const auto judge = [&](const function_call& call, statement_id /*owner*/) {
    const snippet* const code = call.target.code;
    light = light && code != nullptr && !call.tile && !code->seen.is_irregular &&
            code->seen.instructions <= light_instructions &&
            call.target.function->result.size <= light_result;
  };
  for_each_node(root, [&](const node& inner) {
    // Scalar work holds nothing in registers for long.
    if (inner.is<parallel_loop>())
      visit_operands(inner, {.calls = judge});
  });
  return light && size_of(root).shared_bytes == 0;
}

bool is_light(const body& nodes) {
  return ranges::all_of(nodes, [](const node& one) { return is_light(one); });
}

} // namespace weft::detail
