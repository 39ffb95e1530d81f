#include "runtime/footprint.hpp"

#include "lowering/effects.hpp"

#include <algorithm>

namespace weft::detail {
namespace {

address_set set_of(const std::vector<memory_access>& accesses, bool only_written) {
  std::vector<address_range> ranges;
  for (const memory_access& used : accesses)
    if (used.writes || !only_written)
      ranges.push_back({.begin = used.begin, .end = used.end});
  return address_set(std::move(ranges));
}

} // namespace

address_set::address_set(std::vector<address_range> ranges) : ranges_(std::move(ranges)) {
  std::erase_if(ranges_, [](address_range one) { return one.begin >= one.end; });
  std::ranges::sort(ranges_, {}, &address_range::begin);
  std::size_t kept = 0;
  for (const address_range next : ranges_) {
    if (kept > 0 && next.begin <= ranges_[kept - 1].end)
      ranges_[kept - 1].end = std::max(ranges_[kept - 1].end, next.end);
    else
      ranges_[kept++] = next;
  }
  ranges_.resize(kept);
  ranges_.shrink_to_fit();
}

bool address_set::overlaps(address_range other) const {
  const auto reaching = std::ranges::upper_bound(ranges_, other.begin, {}, &address_range::end);
  return other.begin < other.end && reaching != ranges_.end() && reaching->begin < other.end;
}

bool address_set::overlaps(const address_set& other) const {
  if (ranges_.size() > other.ranges_.size())
    return other.overlaps(*this);
  return std::ranges::any_of(ranges_, [&](address_range one) { return other.overlaps(one); });
}

footprint::footprint(const std::vector<memory_access>& accesses)
    : used(set_of(accesses, false)), written(set_of(accesses, true)) {}

std::vector<memory_access> accesses_of(const ir& program) {
  effects all = effects_of(program.body);
  const auto add_vars = [&](const std::vector<cell_id>& cells, bool writes) {
    for (const cell_id used : cells)
      if (const cell& held = program.cells[used]; held.address != nullptr) {
        const address_range bytes = range_at(held.address, held.size);
        all.memory.push_back({.begin = bytes.begin, .end = bytes.end, .writes = writes});
      }
  };
  add_vars(all.cells_read, false);
  add_vars(all.cells_written, true);
  return std::move(all.memory);
}

} // namespace weft::detail
