#pragma once

#include "lowering/ir/ir.hpp"

namespace weft::detail {

/// Makes what follows a `break_if` in a loop's body conditional on `goes_on`, which that clears. Returns
/// whether there is one.
bool skip_after_breaks(body& iteration, register_id goes_on);

} // namespace weft::detail
