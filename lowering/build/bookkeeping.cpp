#include "lowering/build/bookkeeping.hpp"

#include "lowering/analysis/kernel_size.hpp"
#include "lowering/analysis/queries.hpp"

namespace weft::detail {
namespace {

/// A block fetches this many words of the record in one trip to the host's memory.
constexpr std::uint32_t words_at_once = 64;

} // namespace

void add_bookkeeping(ir& program, const std::vector<record_entry>& totals) {
  program.keeps_records = !program.parameters.empty() || can_stop(program.nodes);
  if (!program.keeps_records)
    return;

  // These belong to the first statement, so that they need no kernel of their own where it has scalar work.
  body opening{{.form = begin_launch_node{}}};
  for (const record_entry& total : totals) {
    opening.push_back({.form = assign_node{.target = total.held, .value = index_constant(0)}});
    program.nodes.push_back({.form = progress_node{total}});
  }
  program.record_words = static_cast<std::uint32_t>(totals.size());
  receive_node* open = nullptr;
  for (parameter& given : program.parameters) {
    const bool alone = is_large(given.source->type);
    given.word = program.record_words;
    if (open == nullptr || alone || given.word - open->parameters.front().word >= words_at_once)
      open = opening.emplace_back(node{.form = receive_node{}}).as<receive_node>();
    for (const register_id held : given.registers) {
      open->parameters.push_back({.held = held, .word = program.record_words});
      program.record_words +=
          static_cast<std::uint32_t>(round_up(program.registers[held].type.size, word_size) / word_size);
    }
    open = alone ? nullptr : open;
  }
  append(opening, std::move(program.nodes));
  program.nodes = std::move(opening);
}

} // namespace weft::detail
