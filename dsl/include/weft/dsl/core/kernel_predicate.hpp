#pragma once

#include <weft/dsl/core/config.hpp>

#include <cstdint>

namespace weft::detail {

/// What a precompiled kernel tests before it does anything, so that it needs no conditional node around it.
struct kernel_predicate {
  const bool* predicate = nullptr;
  const std::uint64_t* stops = nullptr;
  std::uint64_t watched_stops = 0;

  /// Every thread calls this before it reads memory or an operand, and returns at once if it gives false. It
  /// also waits for the kernel before, across a programmatic edge.
  WEFT_DETAIL_INLINE bool holds() const {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
    return (predicate == nullptr || *predicate) && (watched_stops == 0 || (*stops & watched_stops) == 0);
  }
};

/// Across a programmatic edge.
WEFT_DETAIL_INLINE void let_next_kernel_start() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

} // namespace weft::detail
