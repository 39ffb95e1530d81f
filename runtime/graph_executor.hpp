#pragma once

#include "runtime/backend.hpp"

namespace weft::detail {

/// Throws `usage_error` if `stream` is being captured.
void refuse_capture(cudaStream_t stream);

/// Instantiates `graph` on the GPU `ordinal`, which must be current. Each execution is one graph launch.
std::unique_ptr<executor> make_graph_executor(int ordinal, graph_description graph, const ir& program);

} // namespace weft::detail
