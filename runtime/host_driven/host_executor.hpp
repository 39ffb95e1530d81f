#pragma once

#include "runtime/core/backend.hpp"

namespace weft::detail {

/// The backend's own executor for `graph`, or one in which the host drives what `options` let it.
std::unique_ptr<executor> make_executor(device_backend& backend, graph_description graph, const ir& program,
                                        const compile_options& options);

} // namespace weft::detail
