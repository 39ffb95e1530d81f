#pragma once

#include "lowering/graph/node_parameters.hpp"

namespace weft::detail {

/// The node of an existing kernel, some of whose parameters each launch binds.
class bound_kernel {
public:
  /// `added` is the node with `parameters` that was made of `described`.
  bound_kernel(cudaGraphNode_t added, const graph_node& described, const cudaKernelNodeParamsV2& parameters);

  /// Gives later launches of `executable` the values among `words`. The graph that it was made from must
  /// still exist.
  void bind(cudaGraphExec_t executable, const std::uint64_t* words);

private:
  cudaGraphNode_t node_;
  std::vector<bound_argument> bound_;
  cudaKernelNodeParams shape_;
  /// What the executable has now.
  std::vector<std::vector<std::byte>> values_;
};

} // namespace weft::detail
