#include "lowering/analysis/kernel_size.hpp"
#include "lowering/build/steps.hpp"

#include <weft/dsl/core/errors.hpp>
#include <weft/dsl/syntax/native_step.hpp>

#include <range/v3/algorithm/any_of.hpp>

#include <algorithm>

// An algorithm or a `tiles` has a node of its own, and can also be part of a generated kernel.
namespace weft::detail {
namespace {

/// Past this, CUB's single trip through memory saves more than a resident loop does.
constexpr index_t most_resident_elements = index_t{1} << 20;

bool suits_algorithm(const syntax& step, kernel_demand demand) {
  const bool is_sized_late = ranges::any_of(step.arguments, [](const argument_syntax& given) {
    const value_ptr& source = given.content.source;
    return source && source->element_size != 0 && source->kind != value_kind::constant;
  });
  return is_sized_late || demand == kernel_demand::required ||
         (demand == kernel_demand::in_loop && !step.speculative &&
          largest_array(step) <= most_resident_elements);
}

/// Where the device decides the extents, the tiles are taken to cover the largest array.
index_t likely_tiles(const syntax& step, const std::vector<int>& sizes) {
  const value& extents = *step.arguments.back().content.source;
  const bool are_known = extents.kind == value_kind::constant;
  index_t tiles = are_known ? 1 : largest_array(step);
  for (std::size_t axis = 0; axis < sizes.size(); ++axis)
    tiles = are_known ? tiles * divide_up(static_cast<const index_t*>(extents.bytes.get())[axis], sizes[axis])
                      : divide_up(tiles, sizes[axis]);
  return tiles;
}

bool suits_tiles(const syntax& step, const staging_syntax& tiles, kernel_demand demand,
                 const target& device) {
  const int in_block = device.block_threads / tiles.tile_threads;
  const bool fits =
      in_block > 0 && static_cast<std::size_t>(in_block) * tiles.tile_bytes <= shared_for_steps(device);
  if (!fits || step.opaque || demand == kernel_demand::none)
    return false;
  // A kernel of its own runs more tiles at once than a resident one, which has one block for each
  // multiprocessor.
  return demand == kernel_demand::required ||
         likely_tiles(step, tiles.tile_sizes) <= 2 * index_t{in_block} * device.multiprocessors;
}

/// Refuses what the native form would.
void check_operands(const value_builder& values, const syntax& step, statement_id owner) {
  native_call early;
  for (const argument_syntax& given : step.arguments)
    if (const value_ptr& source = given.content.source)
      early.operands.push_back({.known = source->kind == value_kind::constant ? source->bytes.get() : nullptr,
                                .capacity = source->capacity});
  try {
    // A recording would ask CUB for its scratch.
    step.native->prepare(early,
                         values.device().is_gpu() && step.native->traits.form != native_form::recording);
  } catch (const usage_error& wrong) {
    refuse(values.program(), owner, wrong.what());
  }
}

} // namespace

index_t largest_array(const syntax& step) {
  index_t largest = 0;
  for (const argument_syntax& given : step.arguments)
    largest = std::max(largest, given.content.source ? given.content.source->capacity : 0);
  return largest;
}

bool build_generated_form(value_builder& values, const syntax& step, kernel_demand demand,
                          const insertion& at) {
  if (!step.generated || step.unguarded)
    return false;
  check_operands(values, step, at.statement);
  const staging_syntax& staging = *step.generated->staging;
  if (staging.by == grouping::tiles ? !suits_tiles(step, staging, demand, values.device())
                                    : !suits_algorithm(step, demand))
    return false;
  build_call_step(values, *step.generated, at);
  return true;
}

} // namespace weft::detail
