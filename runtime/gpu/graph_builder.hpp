#pragma once

#include "lowering/graph/node_parameters.hpp"
#include "runtime/gpu/bound_kernel.hpp"
#include "runtime/gpu/capture_context.hpp"

#include <optional>
#include <unordered_map>
#include <vector>

namespace weft::detail {

/// Adds described nodes to real CUDA graphs, making their conditional handles and recording their steps.
class graph_builder {
public:
  explicit graph_builder(const ir& program) : program_(program) {}

  /// Adds `nodes` after `entries`, and returns what each has become. Host nodes point into
  /// `nodes`, which must outlive every use of `graph`.
  std::vector<cudaGraphNode_t> add(cudaGraph_t graph, graph_description& nodes, bool in_body = false,
                                   const std::vector<cudaGraphNode_t>& entries = {});

  /// The statement that a node came from, for errors.
  std::string describe_node(cudaGraphNode_t added) const;

  /// Whether any node so far has a priority.
  bool has_priorities() const { return has_priorities_; }
  const std::vector<bound_kernel>& bound_kernels() const { return bound_kernels_; }

private:
  struct position {
    cudaGraph_t graph;
    bool in_body;
    std::vector<cudaGraphNode_t> sources;
    std::vector<cudaGraphEdgeData> edges;
  };

  cudaGraphNode_t add_node(const position& at, graph_node& described);
  cudaGraphNode_t add_raw_kernel(const position& at, graph_node& described);
  cudaGraphNode_t add_recording(const position& at, graph_node& described);
  cudaGraphNode_t insert(const position& at, cudaGraphNodeParams& parameters, const graph_node& described);

  const ir& program_;
  bool has_priorities_ = program_.has_priorities;
  std::optional<capture_context> captures_;
  std::vector<bound_kernel> bound_kernels_;
  std::unordered_map<int, cudaGraphConditionalHandle> handles_;
  std::unordered_map<cudaGraphNode_t, statement_id> statements_;
};

/// Those of `added`, which `graph_builder::add` made of `nodes`, that nothing waits for.
std::vector<cudaGraphNode_t> exits_among(std::vector<cudaGraphNode_t> added, const graph_description& nodes);

/// The end of an error about work that CUDA forbids in a conditional body.
inline constexpr const char* body_remedy =
    "move the step out of loops and branches, and if it follows one "
    "that loops or may fail, mark it .unguarded(); or set host_drives in compile's options";

} // namespace weft::detail
