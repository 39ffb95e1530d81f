#pragma once

#include "lowering/ptx/ptx_writer.hpp"

// The sums that a block keeps in shared memory for an `adds`.
namespace weft::detail {

void print_sums(ptx_writer& out, const kir::clear_sums& sums);
void print_sums(ptx_writer& out, const kir::hand_on_sums& sums);

} // namespace weft::detail
