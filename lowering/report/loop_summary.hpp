#pragma once

#include "lowering/ir/ir.hpp"

#include <map>
#include <string>

namespace weft::detail {

/// A few lines for each loop of a finished plan: its form, the cost of a pass, and what would help most.
std::map<statement_id, std::string> summarise_loops(const ir& program);

} // namespace weft::detail
