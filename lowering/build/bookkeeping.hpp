#pragma once

#include "lowering/ir/ir.hpp"

namespace weft::detail {

/// Where the host has to hear of a launch, starts the program by numbering the launch and receiving its
/// parameters, and ends it by reporting `totals`, the named loops' pass counts.
void add_bookkeeping(ir& program, const std::vector<record_entry>& totals);

} // namespace weft::detail
