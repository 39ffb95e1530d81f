#pragma once

#include "runtime/core/backend.hpp"

#include <cstdint>

namespace weft::detail {

/// Runs on a host thread the very nodes and edges that a GPU would get. A `shuffle_seed` other than zero
/// interleaves independent nodes and blocks at random, so that a missing edge or barrier changes the result.
std::unique_ptr<executor> make_cpu_executor(graph_description graph, std::uint64_t shuffle_seed);

} // namespace weft::detail
