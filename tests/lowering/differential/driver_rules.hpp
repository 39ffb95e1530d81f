#pragma once

#include "lowering/graph/node_parameters.hpp"

#include <string>

namespace weft::differential {

/// What `graph` holds that the driver cannot be trusted to run, or nothing. Such a graph fails too seldom on
/// a GPU for a test to rely on that.
std::string broken_driver_rule(const detail::graph_description& graph, bool in_body = false);

} // namespace weft::differential
