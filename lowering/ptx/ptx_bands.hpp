#pragma once

#include "lowering/ptx/ptx_writer.hpp"

// The instructions that move a block's band of a grid, and its halos.
namespace weft::detail {

void print_bands(ptx_writer& out, const kir::block_copy& copy);
void print_bands(ptx_writer& out, const kir::trade_halos& trade);

} // namespace weft::detail
