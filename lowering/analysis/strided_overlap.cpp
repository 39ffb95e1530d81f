#include "lowering/analysis/strided_overlap.hpp"

#include <algorithm>
#include <functional>
#include <map>

// Counted back from its last byte, the second set has positive strides too. So the sets meet if the distance
// from the first byte of one to the last of the other is a sum of steps along all their axes.
namespace weft::detail {
namespace {

/// For each stride, from the longest, the most steps that can be taken with it.
using step_limits = std::map<index_t, index_t, std::greater<>>;

/// `reach` is how far the strides from `next` on lead together.
bool is_sum_of_steps(index_t wanted, step_limits::const_iterator next, index_t reach, int& tries_left) {
  if (wanted == 0 || wanted == reach)
    return true;
  const auto [stride, most] = *next;
  const index_t rest = reach - stride * most;
  for (index_t steps = std::min(most, wanted / stride); steps >= 0 && wanted - steps * stride <= rest;
       --steps) {
    --tries_left;
    if (tries_left < 0 || is_sum_of_steps(wanted - steps * stride, std::next(next), rest, tries_left))
      return true;
  }
  return false;
}

} // namespace

bool may_overlap(const std::vector<strided_axis>& first, const std::vector<strided_axis>& second,
                 index_t distance) {
  step_limits limits;
  index_t reach = 0;
  for (const std::vector<strided_axis>* axes : {&first, &second}) {
    for (const auto [extent, stride] : *axes) {
      if (extent <= 0)
        return false;
      limits[stride] += extent - 1;
      reach += (extent - 1) * stride;
      distance += axes == &second ? (extent - 1) * stride : 0;
    }
  }
  int tries_left = 1 << 16;
  return distance >= 0 && distance <= reach && is_sum_of_steps(distance, limits.begin(), reach, tries_left);
}

} // namespace weft::detail
