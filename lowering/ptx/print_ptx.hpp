#pragma once

#include "lowering/codegen/kernel_ir.hpp"
#include "lowering/snippets/ptx_module.hpp"

#include <string>

namespace weft::detail {

inline constexpr const char* generated_kernel_name = "weft_kernel";

/// A module that holds `source` as its only kernel, with every function pasted in. It has no address in it
/// but those of module variables.
std::string print_ptx(const kir::kernel& source, const ptx_dialect& reader);

} // namespace weft::detail
