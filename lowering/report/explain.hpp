#pragma once

#include "lowering/ir/ir.hpp"

#include <string>

namespace weft::detail {

/// Any flag that would make the program faster, and then each statement with what the passes decided about
/// it.
std::string explain(const ir& program);

} // namespace weft::detail
