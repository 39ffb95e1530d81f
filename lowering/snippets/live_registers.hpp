#pragma once

#include "lowering/snippets/snippet_source.hpp"

namespace weft::detail {

/// About how many 32-bit registers `own` needs at once. Each counts from its first mention to its last, and
/// to the end of any loop that it is set before.
int live_registers(const routine& own);

} // namespace weft::detail
