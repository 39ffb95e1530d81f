#pragma once

#include "runtime/cpu/cpu_backend.hpp"
#include "runtime/gpu/gpu_backend.hpp"

namespace weft::detail {

inline device_backend& runtime_of(device where) {
  return where.is_gpu() ? gpu_runtime(where.ordinal()) : cpu_runtime();
}

} // namespace weft::detail
