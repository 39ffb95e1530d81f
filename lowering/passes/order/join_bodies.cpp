#include "lowering/passes/passes.hpp"

#include <range/v3/algorithm/all_of.hpp>
#include <range/v3/algorithm/contains.hpp>

namespace weft::detail {
namespace {

bool is_chain(const body& nodes) {
  for (int index = 0; index < std::ssize(nodes); ++index) {
    const node& current = nodes[index];
    if (index > 0 && !ranges::contains(current.place.after, index - 1))
      return false;
    if (const auto* const fork = current.as<fork_node>();
        fork != nullptr && (fork->branches.size() > 1 || !ranges::all_of(fork->branches, is_chain)))
      return false;
  }
  return true;
}

/// The nodes that no other waits for.
std::vector<int> loose_ends(const body& nodes) {
  std::vector<bool> awaited(nodes.size());
  for (const node& current : nodes)
    for (const int earlier : current.place.after)
      awaited[earlier] = true;
  std::vector<int> ends;
  for (int index = 0; index < std::ssize(nodes); ++index)
    if (!awaited[index])
      ends.push_back(index);
  return ends;
}

/// An empty node will not do, since the driver drops it. A kernel with nothing in it does.
void join(body& nodes, statement_id owner) {
  std::vector<int> ends = loose_ends(nodes);
  node& last = nodes.back();
  if (const auto* const region = last.as<region_node>();
      region != nullptr && (ends.size() == 1 || ranges::all_of(region->content, &node::is_scalar))) {
    last.place.after.insert(last.place.after.end(), ends.begin(), ends.end() - 1);
    return;
  }
  nodes.push_back({.form = region_node{}, .statement = owner, .place = {.after = std::move(ends)}});
}

} // namespace

void join_bodies(ir& program, const target& device) {
  if (device.in_body && !is_chain(program.nodes))
    join(program.nodes, program.nodes.back().statement);
  for_each_graph_body(program.nodes, [&](body& nodes) {
    for (node& conditional : nodes)
      if (conditional.is<branch_node, loop_node>())
        for (body& inner : bodies_of(conditional))
          if (!is_chain(inner))
            join(inner, conditional.statement);
  });
}

} // namespace weft::detail
