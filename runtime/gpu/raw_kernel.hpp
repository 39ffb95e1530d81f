#pragma once

#include <weft/dsl/syntax/native_step.hpp>

namespace weft::detail {

/// Readies a kernel that is not weft's own on the current GPU, and returns the grid to launch. Throws
/// `usage_error` for a launch that the GPU cannot make.
dim3 prepare_launch(kernel_launch& launch);

/// Lets a kernel be launched with that much dynamic shared memory.
void allow_shared_memory(const void* entry, std::size_t bytes);

/// The CUDA stream priority for `level` on the current GPU.
int cuda_priority(priority level);

/// A kernel's parameters as CUDA takes them.
std::vector<void*> addresses_of(std::vector<std::vector<std::byte>>& parameters);

} // namespace weft::detail
