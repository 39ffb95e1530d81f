#pragma once

#include "lowering/ir/target.hpp"

#include <cuda_runtime_api.h>

#include <string>

namespace weft::detail {

/// Any GPU that has clusters takes one of this size.
inline constexpr int portable_cluster = 8;

cudaFuncAttributes attributes_of(const void* entry);

int device_attribute(cudaDeviceAttr attribute, int ordinal);

/// The multiprocessors that the context in scope may use. A green context has only some, as MPS can.
int usable_multiprocessors(int ordinal);

/// Describes a GPU to lowering. The description asks CUDA about kernels, so the GPU must be current while it
/// is in use.
target describe_gpu(int ordinal, std::string name, int driver_version);

/// `whole` with only what the context in scope offers, which under MPS or in a green context is less.
target as_context_has_it(target whole);

/// Where `address` lives, as seen from the device `ordinal`, which is -1 for the CPU.
memory_kind locate_memory(const void* address, int ordinal);

} // namespace weft::detail
