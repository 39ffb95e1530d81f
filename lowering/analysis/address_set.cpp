#include "lowering/analysis/address_set.hpp"

#include <range/v3/algorithm/any_of.hpp>
#include <range/v3/algorithm/sort.hpp>
#include <range/v3/algorithm/upper_bound.hpp>

#include <array>

namespace weft::detail {
namespace {

std::vector<address_range> ranges_of(const std::vector<memory_access>& accesses, bool only_written) {
  std::vector<address_range> all;
  for (const memory_access& used : accesses)
    if (used.writes || !only_written)
      all.push_back({.begin = used.begin, .end = used.end});
  return all;
}

/// Of the ranges seen so far, the one that reaches furthest, and the furthest of any other owner.
class furthest_ranges {
public:
  void add(const owned_range& seen) {
    if (seen.bytes.end > best_[0].bytes.end) {
      if (seen.owner != best_[0].owner)
        best_[1] = best_[0];
      best_[0] = seen;
    } else if (seen.owner != best_[0].owner && seen.bytes.end > best_[1].bytes.end) {
      best_[1] = seen;
    }
  }

  const owned_range& outside(std::size_t owner) const { return best_[best_[0].owner == owner ? 1 : 0]; }

private:
  std::array<owned_range, 2> best_;
};

} // namespace

address_set::address_set(std::vector<address_range> ranges) : ranges_(std::move(ranges)) {
  std::erase_if(ranges_, [](address_range one) { return one.begin >= one.end; });
  ::ranges::sort(ranges_, {}, &address_range::begin);
  std::size_t kept = 0;
  for (const address_range next : ranges_) {
    if (kept > 0 && next.begin < ranges_[kept - 1].end)
      ranges_[kept - 1].end = std::max(ranges_[kept - 1].end, next.end);
    else
      ranges_[kept++] = next;
  }
  ranges_.resize(kept);
  ranges_.shrink_to_fit();
}

address_set::address_set(const std::vector<memory_access>& accesses, bool only_written)
    : address_set(ranges_of(accesses, only_written)) {}

std::optional<std::size_t> address_set::find(std::uint64_t address) const {
  const auto reaching = ::ranges::upper_bound(ranges_, address, {}, &address_range::end);
  if (reaching == ranges_.end() || address < reaching->begin)
    return std::nullopt;
  return static_cast<std::size_t>(reaching - ranges_.begin());
}

bool address_set::overlaps(address_range other) const {
  const auto reaching = ::ranges::upper_bound(ranges_, other.begin, {}, &address_range::end);
  return other.begin < other.end && reaching != ranges_.end() && reaching->begin < other.end;
}

bool address_set::overlaps(const address_set& other) const {
  if (ranges_.size() > other.ranges_.size())
    return other.overlaps(*this);
  return ::ranges::any_of(ranges_, [&](address_range one) { return other.overlaps(one); });
}

bool conflict(const memory_access& first, const memory_access& second) {
  return (first.writes || second.writes) &&
         std::max(first.begin, second.begin) < std::min(first.end, second.end);
}

std::optional<std::pair<owned_range, owned_range>> first_conflict(std::vector<owned_range> all) {
  std::erase_if(all, [](const owned_range& one) { return one.bytes.begin >= one.bytes.end; });
  ranges::sort(all, {}, [](const owned_range& one) { return one.bytes.begin; });
  furthest_ranges any;
  furthest_ranges written;
  for (const owned_range& next : all) {
    const owned_range& earlier = (next.writes ? any : written).outside(next.owner);
    if (earlier.bytes.end > next.bytes.begin)
      return earlier.label < next.label ? std::pair(earlier, next) : std::pair(next, earlier);
    any.add(next);
    if (next.writes)
      written.add(next);
  }
  return std::nullopt;
}

} // namespace weft::detail
