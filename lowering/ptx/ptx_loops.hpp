#pragma once

#include "lowering/ptx/ptx_arrays.hpp"

namespace weft::detail {

void print_element_loop(ptx_writer& out, array_printer& arrays, const kir::element_loop& loop);

} // namespace weft::detail
