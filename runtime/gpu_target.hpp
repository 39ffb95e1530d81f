#pragma once

#include "lowering/target.hpp"

#include <cuda_runtime_api.h>

#include <string>

namespace weft::detail {

int device_attribute(cudaDeviceAttr attribute, int ordinal);

/// The multiprocessors that the context in scope may use. A green context has only some, as MPS can.
int usable_multiprocessors(int ordinal);

/// Describes a GPU to lowering. The description asks CUDA about kernels, so the GPU must be current while it
/// is in use.
target describe_gpu(int ordinal, std::string name);

/// `whole` with only what the context in scope offers, which under MPS or in a green context is less.
target as_context_has_it(target whole);

} // namespace weft::detail
