#pragma once

#include <weft/lowering/detail/native_step.hpp>

namespace weft::detail {

/// Readies a kernel that is not weft's own on the current GPU, and returns the grid to launch. Throws
/// `usage_error` for a launch that the GPU cannot make.
dim3 prepare_launch(kernel_launch& launch);

/// The CUDA stream priority for `urgency` on the current GPU.
int cuda_priority(priority urgency);

} // namespace weft::detail
