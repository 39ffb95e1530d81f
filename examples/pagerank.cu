// PageRank by power iteration. A few vertices have most of the incoming edges, and `by_segment` shares those
// out evenly.
#include "support/choose_device.hpp"
#include "support/matrix_market.hpp"
#include "support/run_main.hpp"
#include "support/run_with_progress.hpp"

#include <weft/weft.hpp>

#include <algorithm>
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using namespace weft;

/// The edges into vertex `v` come from `sources[starts[v]]` to just before `sources[starts[v + 1]]`.
struct incoming_edges {
  buffer<int> starts;
  buffer<int> sources;
  /// The edges that leave each vertex.
  buffer<int> degrees;
};

flow pagerank(device dev, const incoming_edges& graph, const buffer<double>& ranks, double damping,
              double tolerance) {
  const auto n = static_cast<double>(ranks.size());
  const buffer<double> shares(dev, ranks.size());
  const buffer<double> received(dev, ranks.size());
  const var<double> stranded(dev);
  const var<double> change(dev);

  // A vertex with no way out gives its rank to all.
  const auto share = sum(stranded, in(ranks), in(graph.degrees), out(shares),
                         [] WEFT_FN(double rank, int degree, double& each_edge) {
                           each_edge = degree != 0 ? rank / degree : 0;
                           return degree != 0 ? 0 : rank;
                         });
  const auto collect = sum(by_segment(received, graph.starts), in(graph.sources), reads(shares),
                           [] WEFT_FN(int source, span<const double> of) { return of[source]; });
  const auto update = sum(change, inout(ranks), in(received), (1 - damping + damping * stranded) / n, damping,
                          [] WEFT_FN(double& rank, double got, double base, double weight) {
                            const double before = rank;
                            rank = base + weight * got;
                            return std::fabs(rank - before);
                          });
  return fill(ranks, 1 / n) >>
         do_while(share >> collect >> update, change > tolerance).fail_after(10'000).named("sweeps");
}

incoming_edges reversed(device dev, const examples::csr_matrix& graph) {
  std::vector<int> starts(graph.row_starts.size());
  std::vector<int> degrees(graph.rows);
  std::vector<int> sources(graph.columns.size());
  for (const int target : graph.columns)
    ++starts[target + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<int> next = starts;
  for (int vertex = 0; vertex < graph.rows; ++vertex) {
    degrees[vertex] = graph.row_starts[vertex + 1] - graph.row_starts[vertex];
    for (int edge = graph.row_starts[vertex]; edge < graph.row_starts[vertex + 1]; ++edge)
      sources[next[graph.columns[edge]]++] = vertex;
  }
  return {.starts = buffer<int>(dev, starts),
          .sources = buffer<int>(dev, sources),
          .degrees = buffer<int>(dev, degrees)};
}

int run(int argc, char** argv) {
  std::string path;
  double damping = 0.85;
  double tolerance = 1e-10;
  bool explain = false;
  examples::command_line line("pagerank",
                              "Ranks the vertices of a directed graph, and prints the first five.");
  line.file("FILE.mtx", "a matrix whose entry (i, j) is an edge from i to j", path)
      .option("--damping", "the chance of following an edge", damping, 0.0, 0.99)
      .option("--tolerance", "stop when the ranks change by this much in all", tolerance, 1e-14, 1.0)
      .flag("--explain", "print what the optimiser chose", explain);
  if (!line.parse(argc, argv))
    return 0;
  if (path.empty())
    throw std::invalid_argument("it needs a graph; give the path of a Matrix Market file");

  const device dev = examples::choose_device(line);
  const examples::csr_matrix graph = examples::read_graph(path);
  const buffer<double> ranks(dev, graph.rows);
  const program ranker = compile(dev, pagerank(dev, reversed(dev, graph), ranks, damping, tolerance));
  if (explain)
    std::printf("%s", ranker.explain().c_str());
  std::printf("sweeps: %" PRId64 "\n", examples::run_with_progress(ranker).passes("sweeps"));

  const std::vector<double> found = ranks.to_host();
  std::vector<int> order(found.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](int left, int right) { return found[left] > found[right]; });
  order.resize(std::min<std::size_t>(order.size(), 5));
  for (const int vertex : order)
    std::printf("vertex %d: %.6f\n", vertex + 1, found[vertex]);
  return 0;
}

} // namespace

int main(int argc, char** argv) { return examples::run_main("pagerank", run, argc, argv); }
