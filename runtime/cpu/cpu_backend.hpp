#pragma once

#include "runtime/core/backend.hpp"

namespace weft::detail {

device_backend& cpu_runtime();

} // namespace weft::detail
