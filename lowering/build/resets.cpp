#include "lowering/analysis/effects.hpp"
#include "lowering/build/steps.hpp"

#include <weft/dsl/steps/resets.hpp>

#include <range/v3/algorithm/contains.hpp>

namespace weft::detail {
namespace {

address_range bytes_of(const storage& memory) {
  const private_contents& contents = *memory.privacy();
  return range_at(memory.data(), static_cast<std::size_t>(contents.count) * contents.element_size);
}

void reset_array(value_builder& values, const storage& memory, const insertion& at) {
  const private_contents& contents = *memory.privacy();
  const reset_functions functions = resets_for(contents.element_size);
  const address_range bytes = bytes_of(memory);
  const auto units = static_cast<index_t>((bytes.end - bytes.begin) / functions.unit);
  const expr data = address(memory.data());
  function_call call{.target = values.function(contents.bytes.empty() ? *functions.clears : *functions.copies,
                                               constant(false), at.statement),
                     .arguments = {data},
                     .memory = {{.begin = bytes.begin,
                                 .end = bytes.end,
                                 .writes = true,
                                 .element_size = functions.unit,
                                 .elements = data,
                                 .is_aligned = true}}};
  // Nothing writes the copy in the arena, so it needs no access.
  if (!contents.bytes.empty())
    call.arguments.push_back(address(
        address_space::arena, reserve_arena(values.program(), contents.bytes.size(), contents.bytes.data())));
  at.add(parallel_loop{.extent = index_constant(units),
                       .bounds = {.most = units, .ample = units, .likely = units},
                       .steps = {{.statement = at.statement, .call = std::move(call)}}});
}

} // namespace

std::vector<private_range> build_resets(value_builder& values, const open_batch& batch, const body& work,
                                        const insertion& at) {
  std::vector<private_range> copies;
  const auto add_copy = [&](const storage& memory) {
    const address_range bytes = bytes_of(memory);
    copies.push_back({.start = {.offset = bytes.begin}, .bytes = bytes.end - bytes.begin});
  };
  for (const auto& [memory, held] : batch.vars) {
    const value_ptr first =
        constant_bytes(memory->privacy()->bytes.data(), values.program().registers[held].type);
    at.add(assign_node{.target = held, .value = constant_expr(first)});
    add_copy(*memory);
  }
  // Only an argument tells a function where private memory is, so all problems can share a table that none
  // writes.
  const address_set written(effects_of(work).memory, true);
  for (const storage* memory : batch.arrays) {
    const bool is_var = ranges::contains(batch.vars, memory, &std::pair<const storage*, register_id>::first);
    if (is_var || !written.overlaps(bytes_of(*memory)))
      continue;
    reset_array(values, *memory, at);
    add_copy(*memory);
  }
  return copies;
}

} // namespace weft::detail
