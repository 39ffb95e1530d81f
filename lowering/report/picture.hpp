#pragma once

#include "lowering/graph/node_parameters.hpp"

#include <string>

// Graphviz sources.
namespace weft::detail {

std::string picture_as_written(const ir& program);
std::string picture_as_lowered(const ir& program, const graph_description& graph);

} // namespace weft::detail
