#pragma once

#include "lowering/analysis/address_set.hpp"

#include <vector>

namespace weft::detail {

/// The bytes that some work is known to use, and those of them that it may write.
struct footprint {
  footprint() = default;
  explicit footprint(const std::vector<memory_access>& accesses) : used(accesses), written(accesses, true) {}

  /// Whether the order of the two matters.
  bool conflicts_with(const footprint& other) const {
    return written.overlaps(other.used) || used.overlaps(other.written);
  }

  address_set used;
  address_set written;
};

} // namespace weft::detail
