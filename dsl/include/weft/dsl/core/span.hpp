#pragma once

#include <cuda/std/span>

// libcu++ hides its types from other shared libraries, so GCC would warn of every lambda that captures a
// span. CUB turns the warning off too.
#ifdef __NVCC__
#pragma GCC diagnostic ignored "-Wattributes"
#endif

namespace weft {

/// A whole array as a lambda sees it: `span<const T>` for `reads`, `span<T>` for `writes` and `updates`.
template <class T>
using span = cuda::std::span<T>;

} // namespace weft
