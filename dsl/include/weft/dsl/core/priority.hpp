#pragma once

#include <cstdint>

namespace weft {

/// Which work the GPU starts first when several kernels wait for room. It interrupts no running block.
enum class priority : std::uint8_t { normal, high, highest };

} // namespace weft
