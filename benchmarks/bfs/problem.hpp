#pragma once

#include "harness/trial.hpp"

#include <support/csr_matrix.hpp>

#include <vector>

namespace bench::bfs {

inline constexpr int unreached = -1;

/// Device arrays. A search starts with vertex 0 alone in `frontier`, at level 0, and the rest `unreached`.
/// Only `levels` is checked.
struct search {
  const int* row_starts; ///< `vertices + 1` elements.
  const int* columns;    ///< `edges` elements.
  int* levels;           ///< `vertices` elements, as in both queues.
  int* frontier;
  int* next_frontier;
  int vertices;
  int edges;
};

class problem final : public workload {
public:
  /// An entry in row i and column j is an edge from i to j.
  explicit problem(const examples::csr_matrix& matrix);

  search view() const;

  /// The most vertices on one level, for tuning `hand_best` only.
  int widest_level() const;

  void reset() override;
  void check() const override;

private:
  std::vector<int> start_, expected_;
  device_array<int> row_starts_, columns_, levels_, frontier_, next_frontier_;
};

problem make(const input& given);

/// `host_loop`, `hand_plain`, `hand_captured` and `hand_best`.
void measure_baselines(trial& current, problem& network);

/// `weft` and `weft_unoptimised`.
void measure_weft(trial& current, problem& network);

} // namespace bench::bfs
