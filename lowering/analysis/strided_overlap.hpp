#pragma once

#include <weft/dsl/core/config.hpp>

#include <vector>

namespace weft::detail {

struct strided_axis {
  index_t extent = 0;
  /// In bytes, and at least 1.
  index_t stride = 1;
};

/// Whether two sets of bytes may meet, if the second starts `distance` after the first. The bytes of an
/// element are an axis too. It is exact for windows of one array, and says yes where the search would take
/// long.
bool may_overlap(const std::vector<strided_axis>& first, const std::vector<strided_axis>& second,
                 index_t distance);

} // namespace weft::detail
