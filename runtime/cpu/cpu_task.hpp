#pragma once

#include "lowering/graph/node_parameters.hpp"

#include <memory>
#include <random>
#include <unordered_map>

namespace weft::detail {

/// What the nodes of one CPU execution share.
struct cpu_context {
  std::unordered_map<int, unsigned> handles;
  bool shuffles = false;
  std::minstd_rand random;
  /// The nanoseconds by which the clock of its kernels is ahead.
  std::uint64_t clock_lead = 0;
};

/// A node in progress. Nodes take turns on one thread, so a loop that waits for a sibling to fail still ends.
class cpu_task {
public:
  virtual ~cpu_task() = default;
  /// Does a bounded piece of the work, and returns whether that was the last.
  virtual bool advance() = 0;
};

/// Runs a kernel's IR block by block, each up to its next sync before another starts. So a block
/// sees too much or too little of the others wherever a sync is missing.
std::unique_ptr<cpu_task> start_kernel(const graph_node& kernel, cpu_context& context);

} // namespace weft::detail
