#include "programs/pagerank/problem.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <stdexcept>
#include <utility>

namespace bench::pagerank {
namespace {

std::vector<double> ranks_on_host(const edge_lists& graph) {
  const auto count = static_cast<double>(graph.degrees.size());
  std::vector<double> ranks(graph.degrees.size(), 1 / count);
  for (double change = 1; change > tolerance / 1000;) {
    double stranded = 0;
    for (std::size_t vertex = 0; vertex < ranks.size(); ++vertex)
      stranded += graph.degrees[vertex] == 0 ? ranks[vertex] : 0;
    std::vector<double> next(ranks.size(), (1 - damping + damping * stranded) / count);
    for (std::size_t edge = 0; edge < graph.sources.size(); ++edge)
      next[graph.targets[edge]] += damping * ranks[graph.sources[edge]] / graph.degrees[graph.sources[edge]];
    change = distance_from(ranks)(next);
    ranks = std::move(next);
  }
  return ranks;
}

} // namespace

edge_lists power_law_graph(int vertices) {
  if (vertices > 50'000'000)
    throw std::invalid_argument("the size is the number of vertices, at most 50000000");
  std::mt19937 random(1);
  std::uniform_real_distribution<> fraction;
  std::vector<int> names(vertices);
  std::iota(names.begin(), names.end(), 0);
  std::ranges::shuffle(names, random);
  edge_lists graph{.starts = std::vector<int>(vertices + 1), .sources = {}, .targets = {}, .degrees = {}};
  std::vector<std::pair<int, int>> edges;
  for (int source = 0; source < vertices; ++source) {
    graph.degrees.push_back(static_cast<int>(random() % 21));
    for (int edge = 0; edge < graph.degrees.back(); ++edge)
      edges.emplace_back(names[static_cast<std::size_t>(vertices * std::pow(fraction(random), 3))], source);
  }
  std::ranges::sort(edges);
  for (const auto& [target, source] : edges) {
    ++graph.starts[target + 1];
    graph.sources.push_back(source);
    graph.targets.push_back(target);
  }
  std::partial_sum(graph.starts.begin(), graph.starts.end(), graph.starts.begin());
  return graph;
}

problem::problem(int vertices, const edge_lists& graph)
    : iterated(vertices, std::vector(vertices, 1.0 / vertices), distance_from(ranks_on_host(graph)),
               10 * tolerance),
      starts(graph.starts), sources(graph.sources), targets(graph.targets), degrees(graph.degrees) {}

} // namespace bench::pagerank
