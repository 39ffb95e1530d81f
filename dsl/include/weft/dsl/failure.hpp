#pragma once

#include <weft/dsl/config.hpp>

#include <cstdint>

namespace weft {

/// What a function receives for `may_fail(message)`. It is valid during that call only.
class failure {
public:
  WEFT_DETAIL_INLINE failure(std::uint32_t& reporter, std::uint32_t mark)
      : reporter_(&reporter), mark_(mark) {}

  /// Ends the run with a `device_error` once this step has finished. The call itself returns.
  WEFT_DETAIL_INLINE void operator()() const {
#ifdef __CUDA_ARCH__
    atomicExch(reporter_, mark_);
#else
    *reporter_ = mark_;
#endif
  }

private:
  std::uint32_t* reporter_;
  std::uint32_t mark_;
};

} // namespace weft
