#include "lowering/passes/passes.hpp"

#include <range/v3/algorithm/contains.hpp>

namespace weft::detail {
namespace {

bool is_chain(const block& nodes) {
  for (int index = 0; index < std::ssize(nodes); ++index) {
    const node& current = nodes[index];
    if (index > 0 && !ranges::contains(current.after, index - 1))
      return false;
    if (current.kind == node_kind::parallel &&
        (current.bodies.size() > 1 || !std::ranges::all_of(current.bodies, is_chain)))
      return false;
  }
  return true;
}

/// The nodes that no other waits for.
std::vector<int> loose_ends(const block& nodes) {
  std::vector<bool> awaited(nodes.size());
  for (const node& current : nodes)
    for (const int earlier : current.after)
      awaited[earlier] = true;
  std::vector<int> ends;
  for (int index = 0; index < std::ssize(nodes); ++index)
    if (!awaited[index])
      ends.push_back(index);
  return ends;
}

/// An empty node will not do, since the driver drops it.
void join(const ir& program, block& body, statement_id owner) {
  std::vector<int> ends = loose_ends(body);
  node& last = body.back();
  if (last.kind == node_kind::region &&
      (ends.size() == 1 || std::ranges::count(last.bodies.front(), node_kind::scalar, &node::kind) ==
                               std::ssize(last.bodies.front()))) {
    last.after.insert(last.after.end(), ends.begin(), ends.end() - 1);
    return;
  }
  node& idle =
      body.emplace_back(region_node({action_node(node_kind::scalar, builtin(opcode::nothing, owner, {}))}));
  idle.kernel = &program.kernels.pick({});
  idle.after = std::move(ends);
}

} // namespace

void join_bodies(ir& program, const target& device) {
  if (device.in_body && !is_chain(program.body))
    join(program, program.body, program.body.back().statement);
  for_each_graph_block(program.body, [&](block& nodes) {
    for (node& conditional : nodes)
      if (conditional.kind == node_kind::branch || conditional.kind == node_kind::loop)
        for (block& body : conditional.bodies)
          if (!is_chain(body))
            join(program, body, conditional.statement);
  });
}

} // namespace weft::detail
