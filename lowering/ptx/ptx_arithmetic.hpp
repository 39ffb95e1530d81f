#pragma once

#include "lowering/ptx/ptx_writer.hpp"

namespace weft::detail {

/// Gives the bits that `apply` gives. The assembler may not contract any of it, or it could do so differently
/// on two paths, and threads would disagree.
pieces print_compute(ptx_writer& out, const kir::compute& instruction);

} // namespace weft::detail
