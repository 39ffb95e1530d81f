#pragma once

#include "lowering/graph/node_parameters.hpp"
#include "runtime/cuda/cuda_objects.hpp"
#include "runtime/gpu/bound_kernel.hpp"

namespace weft::detail {

/// Whether CUDA accepts `suspect` as the body of a conditional node.
bool instantiates_in_body(const graph_node& suspect, const ir& program);

/// A branch whose body is `nodes`, to try them there.
graph_description inside_branch(graph_description nodes, const ir& program);

struct instantiated_graph {
  unique_graph graph;
  unique_executable executable;
  std::vector<bound_kernel> bound_kernels;
};

/// `nodes` must outlive the result.
instantiated_graph instantiate_graph(graph_description& nodes, const ir& program);

} // namespace weft::detail
