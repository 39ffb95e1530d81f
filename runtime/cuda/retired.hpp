#pragma once

#include <cuda_runtime_api.h>

#include <memory>

// Objects that a caller's graph owns. CUDA lets go of them on a thread where nothing may be freed.
namespace weft::detail {

/// Keeps `object` alive for as long as `graph`, or an executable made from it, is.
void keep_with_graph(cudaGraph_t graph, std::shared_ptr<const void> object);

/// Lets go of the objects whose graphs are gone.
void release_retired();

} // namespace weft::detail
