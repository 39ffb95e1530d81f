#pragma once

#include "lowering/codegen/kernel_ir.hpp"

#include <string>

namespace weft::detail {

/// The instructions of `source`, one a line. A register is kN, and the parameter at an offset is pN.
std::string print_kernel(const kir::kernel& source);

} // namespace weft::detail
