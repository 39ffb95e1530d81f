#include "lowering/differential/driver_rules.hpp"

#include <algorithm>
#include <set>

namespace weft::differential {
namespace {

std::string broken_rule_in(const detail::graph_description& body, bool in_body) {
  // The nodes that come before each, but for empty ones, which the driver drops.
  std::vector<std::set<int>> ancestors;
  std::set<int> conditionals;
  std::size_t real_nodes = 0;
  std::size_t last = 0;
  for (const detail::graph_node& current : body) {
    std::set<int> before;
    for (const detail::graph_edge& edge : current.after)
      before.insert(ancestors[edge.from].begin(), ancestors[edge.from].end());
    const auto index = static_cast<int>(ancestors.size());
    if (current.parameters.type == cudaGraphNodeTypeConditional) {
      if (!std::ranges::includes(before, conditionals))
        return "two conditional nodes of one graph can run at once";
      conditionals.insert(index);
    }
    if (current.parameters.type != cudaGraphNodeTypeEmpty) {
      before.insert(index);
      ++real_nodes;
      last = ancestors.size();
    }
    ancestors.push_back(std::move(before));
  }
  return !in_body || real_nodes == 0 || ancestors[last].size() == real_nodes
             ? ""
             : "no node waits for all of a body";
}

} // namespace

std::string broken_driver_rule(const detail::graph_description& graph, bool in_body) {
  std::string broken = broken_rule_in(graph, in_body);
  for (const detail::graph_node& current : graph)
    for (const detail::graph_description& body : current.bodies)
      broken = broken.empty() ? broken_driver_rule(body, true) : broken;
  return broken;
}

} // namespace weft::differential
