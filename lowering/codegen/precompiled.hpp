#pragma once

#include "lowering/codegen/parameter_block.hpp"
#include "lowering/ir/ir.hpp"

namespace weft::detail {

/// A launch of the kernel that nvcc compiled for one function.
struct precompiled_kernel {
  const void* entry = nullptr;
  /// An `own_launch`, and then the operands.
  parameter_block parameters;
};

/// For a region of the form `precompiled`. It takes the memory that it needs from the program's arena.
precompiled_kernel prepare_precompiled(ir& program, const node& region);

} // namespace weft::detail
