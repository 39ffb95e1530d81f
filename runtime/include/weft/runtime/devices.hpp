#pragma once

#include <weft/dsl/core/device.hpp>

namespace weft {

/// The number of GPUs, which is 0 on a machine with no driver.
int gpu_count();

/// Throws a `cuda_error` that says what is missing if the GPU cannot run weft.
device gpu(int ordinal = 0);

/// Runs the same optimised plan on one host thread, for tests and debugging.
device cpu();

/// `gpu(0)` where there is a GPU, else `cpu()`. A GPU with too old a driver is an error.
device best_device();

} // namespace weft
