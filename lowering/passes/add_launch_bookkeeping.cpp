#include "lowering/node_queries.hpp"
#include "lowering/passes/passes.hpp"

namespace weft::detail {

void add_launch_bookkeeping(ir& program, const std::vector<cell_id>& totals) {
  program.keeps_records = !program.parameters.empty() || can_stop(program.body);
  if (!program.keeps_records)
    return;

  // These belong to the first statement, so that they need no kernel of their own where it has scalar work.
  const statement_id first = 0;
  block opening;
  opening.push_back(action_node(node_kind::scalar, builtin(opcode::begin_launch, first, {})));
  for (const cell_id total : totals) {
    opening.push_back(
        action_node(node_kind::scalar, copy_action(program, first, total, literal(index_t{0}))));
    action publish =
        builtin(opcode::publish_passes, first, {reading(total), literal(program.record_words++)});
    publish.leader_only = publish.always = true;
    program.body.push_back(action_node(node_kind::scalar, std::move(publish)));
  }
  for (parameter& given : program.parameters) {
    const std::size_t words = words_for(given.source->size);
    given.word = program.record_words;
    program.record_words += static_cast<std::uint32_t>(words);
    opening.push_back(
        action_node(node_kind::scalar, builtin(opcode::receive, first,
                                               {writing(given.cell), literal(given.word), number(words)})));
  }
  program.body.insert(program.body.begin(), opening.begin(), opening.end());
}

} // namespace weft::detail
