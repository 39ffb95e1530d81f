#pragma once

#include "lowering/differential/workspace.hpp"

namespace weft::differential {

/// `program` as a user would have written it, over the memory that `place` has loaded for it.
flow translate(const script& program, const workspace& place);

} // namespace weft::differential
