#pragma once

#include "lowering/codegen/kernel_ir.hpp"
#include "lowering/ir/ir.hpp"

namespace weft::detail {

struct kernel_setting {
  /// Whether the region is in the body of a loop.
  bool in_loop = false;
  bool starts_early = false;
};

/// The kernel of `region`. It takes the memory that it needs from the program's arena.
kir::kernel build_kernel(ir& program, const node& region, const kernel_setting& setting);

} // namespace weft::detail
