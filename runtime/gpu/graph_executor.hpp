#pragma once

#include "runtime/core/backend.hpp"

namespace weft::detail {

/// Throws `usage_error` if `stream` is being captured.
void refuse_capture(cudaStream_t stream);

/// Instantiates `graph` for the context that is in scope. Each execution is one graph launch.
std::unique_ptr<executor> make_graph_executor(graph_description graph, const ir& program);

} // namespace weft::detail
