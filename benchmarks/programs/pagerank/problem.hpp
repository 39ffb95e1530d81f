#pragma once

#include "harness/iterated.hpp"

#include <vector>

namespace bench::pagerank {

inline constexpr double damping = 0.85;
inline constexpr double tolerance = 1e-10;
inline constexpr int most_passes = 500;

/// The edges in the order of their targets.
struct edge_lists {
  std::vector<int> starts;
  std::vector<int> sources;
  std::vector<int> targets;
  /// The edges that leave each vertex.
  std::vector<int> degrees;
};

/// Up to 20 edges leave each vertex, and the numbers that enter follow a power law.
edge_lists power_law_graph(int vertices);

/// The state is the ranks, which start equal.
struct problem final : iterated<double> {
  explicit problem(const input& given) : problem(given.size, power_law_graph(given.size)) {}

  device_array<int> starts;
  device_array<int> sources;
  device_array<int> targets;
  device_array<int> degrees;

private:
  problem(int vertices, const edge_lists& graph);
};

void measure_weft(trial& current, problem& solved);
void measure_captured(trial& current, problem& solved);

} // namespace bench::pagerank
