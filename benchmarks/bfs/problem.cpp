#include "bfs/problem.hpp"

#include <support/matrix_market.hpp>

#include <algorithm>
#include <queue>

namespace bench::bfs {
namespace {

std::vector<int> starting_levels(int vertices) {
  std::vector<int> levels(vertices, unreached);
  levels.at(0) = 0;
  return levels;
}

std::vector<int> search_on_host(const examples::csr_matrix& matrix) {
  std::vector<int> levels = starting_levels(matrix.rows);
  std::queue<int> waiting;
  for (waiting.push(0); !waiting.empty(); waiting.pop()) {
    const int vertex = waiting.front();
    for (int edge = matrix.row_starts[vertex]; edge < matrix.row_starts[vertex + 1]; ++edge) {
      const int neighbour = matrix.columns[edge];
      if (levels[neighbour] == unreached) {
        levels[neighbour] = levels[vertex] + 1;
        waiting.push(neighbour);
      }
    }
  }
  return levels;
}

} // namespace

problem::problem(const examples::csr_matrix& matrix)
    : workload(matrix.rows), start_(starting_levels(size)), expected_(search_on_host(matrix)),
      row_starts_(matrix.row_starts), columns_(matrix.columns), levels_(size), frontier_(size),
      next_frontier_(size) {}

search problem::view() const {
  return {.row_starts = row_starts_.data(),
          .columns = columns_.data(),
          .levels = levels_.data(),
          .frontier = frontier_.data(),
          .next_frontier = next_frontier_.data(),
          .vertices = size,
          .edges = static_cast<int>(columns_.size())};
}

int problem::widest_level() const {
  std::vector<int> widths(size);
  for (const int level : expected_)
    if (level != unreached)
      ++widths[level];
  return std::ranges::max(widths);
}

void problem::reset() {
  levels_.upload(start_);
  frontier_.clear();
  next_frontier_.clear();
}

void problem::check() const { require_equal(levels_.download(), expected_); }

problem make(const input& given) { return problem(examples::read_graph(given.matrix_path)); }

} // namespace bench::bfs
