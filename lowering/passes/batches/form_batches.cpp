#include "lowering/analysis/batch_teams.hpp"
#include "lowering/analysis/effects.hpp"
#include "lowering/analysis/queries.hpp"
#include "lowering/analysis/teams.hpp"
#include "lowering/passes/passes.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace weft::detail {
namespace {

/// Its private vars need no place outside the kernel.
void make_temporaries(ir& program, batch_node& batch) {
  std::unordered_map<register_id, register_id> renamed;
  for (const register_id set : effects_of(batch.work).writes)
    if (program.registers[set].is_variable() && !renamed.contains(set))
      renamed[set] = add_temporary(program, program.registers[set].type);
  rename_registers(batch.work, renamed);
}

/// Makes private what its statements use of the program's own memory. A copy of a slot starts as anything at
/// all, which could look like a failure.
void take_work_memory(const ir& program, node& whole) {
  batch_node& batch = *whole.as<batch_node>();
  const effects done = effects_of(batch.work);
  const address_set used(done.memory);
  body work;
  for (const auto& [offset, memory] : program.work_slots) {
    if (!used.find(memory.begin))
      continue;
    const address_expr start{.space = address_space::arena, .offset = offset};
    batch.memory.push_back({.start = start, .bytes = round_up(memory.end - memory.begin, word_size)});
    work.push_back(beside(whole, store_node{.address = address(start.space, offset),
                                            .value = number(word_type, 0),
                                            .memory = memory}));
  }
  append(work, std::move(batch.work));
  batch.work = std::move(work);
  std::uint64_t first = program.scratch_size;
  std::uint64_t last = 0;
  for (const memory_access& memory : done.memory) {
    if (is_scratch(program, memory)) {
      first = std::min(first, memory.begin - program.scratch_begin);
      last = std::max(last, memory.end - program.scratch_begin);
    }
  }
  if (first < last)
    batch.memory.push_back(
        {.start = {.space = address_space::scratch, .offset = first}, .bytes = last - first});
}

} // namespace

void form_batches(ir& program, const target& device) {
  for_each_graph_body(program.nodes, [&](body& nodes) {
    for (node& current : nodes) {
      if (!current.is<batch_node>())
        continue;
      make_temporaries(program, *current.as<batch_node>());
      take_work_memory(program, current);
      const team_shape team = batch_team(program, current, device);
      add_note(program, current.statement, fmt::format("gives each problem {}", describe_team(team)));
      body content;
      content.push_back(std::move(current));
      current = region_of(std::move(content), region_form::batch, team);
    }
  });
}

} // namespace weft::detail
