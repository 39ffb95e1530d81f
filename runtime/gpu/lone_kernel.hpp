#pragma once

#include <cuda_runtime_api.h>

#include <span>

namespace weft::detail {

/// The runtime's own query fails for a conditional node.
cudaGraphNodeType type_of_node(cudaGraphNode_t node);

/// If `recorded` is one ordinary kernel, adds a copy of it to `graph` after `sources`, and else returns null.
/// Unlike a child graph, the copy can start a programmatic edge. `recorded` must outlive `graph`, since it
/// may own what the kernel uses.
cudaGraphNode_t copy_lone_kernel(cudaGraph_t recorded, cudaGraph_t graph,
                                 std::span<const cudaGraphNode_t> sources);

} // namespace weft::detail
