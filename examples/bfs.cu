// Breadth-first search, one frontier to a pass. Only the device knows how large a frontier is, and how many
// there are, so the whole search is one graph launch.
#include "support/choose_device.hpp"
#include "support/matrix_market.hpp"
#include "support/run_main.hpp"
#include "support/run_with_progress.hpp"

#include <weft/weft.hpp>

#include <cuda/atomic>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <numeric>
#include <random>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using namespace weft;

constexpr int unreached = -1;

/// Sets each vertex's level to its distance from vertex 0, or to `unreached`.
flow search(device dev, const examples::csr_matrix& graph, const buffer<int>& levels) {
  const buffer<int> row_starts(dev, graph.row_starts);
  const buffer<int> columns(dev, graph.columns);
  const buffer<int> frontier(dev, graph.rows);
  const buffer<int> next(dev, graph.rows);
  const var<int> size(dev);
  const var<int> next_size(dev);
  const var<int> level(dev);

  const auto start = [] WEFT_FN(int& own_level, index_t vertex) { own_level = vertex == 0 ? 0 : unreached; };
  const auto visit = [] WEFT_FN(int vertex, int next_level, span<const int> starts,
                                span<const int> neighbours, span<int> level_of, span<int> found,
                                int& found_count) {
    using shared_int = cuda::atomic_ref<int, cuda::thread_scope_device>;
    for (int edge = starts[vertex]; edge < starts[vertex + 1]; ++edge) {
      const int neighbour = neighbours[edge];
      // Of the threads that reach a vertex, one wins and appends it.
      int expected = unreached;
      if (shared_int(level_of[neighbour])
              .compare_exchange_strong(expected, next_level, cuda::memory_order_relaxed))
        found[shared_int(found_count).fetch_add(1, cuda::memory_order_relaxed)] = neighbour;
    }
  };

  // clang-format off
  const auto expand =
         assign(next_size, 0)
      >> each(over(size), in(frontier), level + 1, reads(row_starts), reads(columns), updates(levels),
              writes(next), updates(next_size), visit)
      >> assign(size, next_size)
      >> copy(next.slice(0, size), frontier.slice(0, size));
  return each(out(levels), position, start)
      >> fill(frontier, 0)
      >> assign(size, std::min(graph.rows, 1))
      >> loop_while(size > 0, expand).counting(level).named("search");
  // clang-format on
}

std::vector<int> search_on_host(const examples::csr_matrix& graph) {
  if (graph.rows == 0)
    return {};
  std::vector<int> levels(graph.rows, unreached);
  std::vector<int> queue{0};
  levels[0] = 0;
  for (std::size_t taken = 0; taken < queue.size(); ++taken) {
    const int vertex = queue[taken];
    for (int edge = graph.row_starts[vertex]; edge < graph.row_starts[vertex + 1]; ++edge) {
      const int neighbour = graph.columns[edge];
      if (levels[neighbour] == unreached) {
        levels[neighbour] = levels[vertex] + 1;
        queue.push_back(neighbour);
      }
    }
  }
  return levels;
}

/// Up to three edges from each vertex, the same on every run. A few vertices have no way in.
examples::csr_matrix random_graph(int vertices) {
  std::mt19937 random(1);
  examples::csr_matrix graph;
  graph.rows = vertices;
  graph.row_starts = {0};
  for (int vertex = 0; vertex < vertices; ++vertex) {
    std::set<int> neighbours;
    for (int edge = 0; edge < 3; ++edge)
      neighbours.insert(static_cast<int>(random() % vertices));
    graph.columns.insert(graph.columns.end(), neighbours.begin(), neighbours.end());
    graph.row_starts.push_back(static_cast<int>(graph.columns.size()));
  }
  graph.values.assign(graph.columns.size(), 1.0);
  return graph;
}

int run(int argc, char** argv) {
  std::string path;
  int vertices = 100'000;
  bool unoptimised = false;
  bool explain = false;
  examples::command_line line("bfs", "Searches a directed graph breadth first, from its first vertex.");
  line.file("FILE.mtx", "a matrix whose entry (i, j) is an edge from i to j; without one, a random graph",
            path)
      .option("--vertices", "the size of the random graph", vertices, 0, 100'000'000)
      .instead_of_file()
      .flag("--unoptimised", "turn the passes off", unoptimised)
      .flag("--explain", "print what the optimiser chose", explain);
  if (!line.parse(argc, argv))
    return 0;
  const device dev = examples::choose_device(line);

  const examples::csr_matrix graph = path.empty() ? random_graph(vertices) : examples::read_graph(path);
  const buffer<int> levels(dev, graph.rows);
  const program searcher = compile(dev, search(dev, graph, levels),
                                   unoptimised ? compile_options::unoptimised() : compile_options{});
  if (explain)
    std::printf("%s", searcher.explain().c_str());
  examples::run_with_progress(searcher);

  std::vector<int> found = levels.to_host();
  if (found != search_on_host(graph))
    throw std::runtime_error("the levels differ from those of a search on the host");
  std::erase(found, unreached);
  std::printf("reached: %zu\ndepth: %d\nsum of levels: %" PRId64 "\n", found.size(),
              found.empty() ? 0 : std::ranges::max(found),
              std::accumulate(found.begin(), found.end(), index_t{0}));
  return 0;
}

} // namespace

int main(int argc, char** argv) { return examples::run_main("bfs", run, argc, argv); }
