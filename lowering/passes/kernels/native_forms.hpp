#pragma once

#include "lowering/ir/ir.hpp"

namespace weft::detail {

/// The memcpy or memset node that does what `loop` does, or nothing where none can.
std::optional<node_form> copy_or_fill_form(const ir& program, const node& loop);

} // namespace weft::detail
