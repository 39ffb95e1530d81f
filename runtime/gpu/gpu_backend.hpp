#pragma once

#include "runtime/core/backend.hpp"

namespace weft::detail {

/// Of a GPU that `gpu(ordinal)` has given.
device_backend& gpu_runtime(int ordinal);

} // namespace weft::detail
