// Counts what this program takes with `new`.
#pragma once

#include <cstdint>

namespace weft::testing {

std::int64_t live_heap_blocks();
/// Over the program's life so far, whether or not they have been freed.
std::int64_t heap_bytes_requested();

} // namespace weft::testing
