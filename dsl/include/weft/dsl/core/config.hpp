#pragma once

#include <cstdint>

/// Marks a lambda or function that runs on both `gpu()` and `cpu()`.
#ifdef __CUDACC__
#define WEFT_FN __host__ __device__
#else
#define WEFT_FN
#endif

// On the host, forcing it would only lengthen the build.
#ifdef __CUDA_ARCH__
#define WEFT_DETAIL_INLINE WEFT_FN __forceinline__
#else
#define WEFT_DETAIL_INLINE WEFT_FN inline
#endif

// Every loop in a kernel's shared machinery is compiled again for each expression, so few are unrolled.
#ifdef __CUDA_ARCH__
#define WEFT_DETAIL_ROLLED _Pragma("unroll 1")
#define WEFT_DETAIL_UNROLLED _Pragma("unroll")
#define WEFT_DETAIL_PRAGMA(words) _Pragma(#words)
#define WEFT_DETAIL_UNROLLED_BY(count) WEFT_DETAIL_PRAGMA(unroll count)
#else
#define WEFT_DETAIL_ROLLED
#define WEFT_DETAIL_UNROLLED
#define WEFT_DETAIL_UNROLLED_BY(count)
#endif

// nvcc 12 compiles for sm_52 unless it is told otherwise.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#define WEFT_DETAIL_GRID_CONSTANT
#else
#define WEFT_DETAIL_GRID_CONSTANT __grid_constant__
#endif

namespace weft {

/// The type of positions, extents and pass counts.
using index_t = std::int64_t;

namespace detail {

/// Delays a `static_assert` until its template is used.
template <class...>
inline constexpr bool never = false;

} // namespace detail
} // namespace weft
