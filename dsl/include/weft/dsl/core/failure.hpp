#pragma once

#include <weft/dsl/core/config.hpp>

#include <cstdint>

namespace weft {

/// What a function receives for `may_fail(message)`. It is valid during that call only.
class failure {
public:
  WEFT_DETAIL_INLINE failure(std::uint64_t& reporter, std::uint64_t mark)
      : reporter_(&reporter), mark_(mark) {}

  /// Ends the run with a `device_error` once this step has finished. The call itself returns.
  WEFT_DETAIL_INLINE void operator()() const { *reporter_ = mark_; }

private:
  std::uint64_t* reporter_;
  std::uint64_t mark_;
};

} // namespace weft
