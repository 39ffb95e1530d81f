#include "lowering/analysis/kernel_size.hpp"
#include "lowering/analysis/teams.hpp"
#include "lowering/passes/passes.hpp"

#include <fmt/format.h>

namespace weft::detail {
namespace {

void place_sums_of(ir& program, parallel_loop& loop, const region_node& region, std::size_t room) {
  const auto share = static_cast<std::size_t>(divide_up(loop.bounds.likely, region.team.blocks));
  for (element_step& step : loop.steps) {
    for (sums_argument& sums : step.call.sums) {
      const std::size_t bytes = round_up(sums.bytes, max_alignment);
      const std::size_t count = sums.bytes / step.call.target.function->parameters[sums.index].type.size;
      const char* cause = nullptr;
      if (region.form == region_form::precompiled || region.form == region_form::batch)
        cause = region.form == region_form::batch ? "it is in a batch" : "it is not pasted";
      else if (bytes > room)
        cause = "its sums do not fit shared memory";
      // A block clears and hands on every sum, however few it adds to.
      else if (count / batch_depth > share * static_cast<std::size_t>(step.trips))
        cause = "a block has few elements for so many sums";
      sums.in_shared = cause == nullptr && bytes != 0;
      room -= sums.in_shared ? bytes : 0;
      add_note(program, step.statement,
               cause == nullptr ? "adds up in shared memory first"
                                : fmt::format("adds straight to its array: {}", cause));
    }
  }
}

} // namespace

void place_sums(ir& program, const target& device) {
  for_each_node(program.nodes, [&](node& whole) {
    if (auto* const region = whole.as<region_node>())
      for_each_node(region->content, [&](node& inner) {
        if (auto* const loop = inner.as<parallel_loop>())
          place_sums_of(program, *loop, *region, shared_for_steps(device));
      });
  });
}

} // namespace weft::detail
