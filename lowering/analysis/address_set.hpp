#pragma once

#include "lowering/ir/target.hpp"

#include <optional>
#include <utility>
#include <vector>

// Which ranges of memory overlap.
namespace weft::detail {

inline address_range range_at(const void* data, std::size_t bytes) {
  const auto begin = reinterpret_cast<std::uintptr_t>(data);
  return {.begin = begin, .end = begin + bytes};
}

/// Ranges, joined where they overlap. So none of those that it was made from spans two of its own.
class address_set {
public:
  address_set() = default;
  explicit address_set(std::vector<address_range> ranges);
  explicit address_set(const std::vector<memory_access>& accesses, bool only_written = false);

  /// In order.
  const std::vector<address_range>& ranges() const { return ranges_; }
  /// The number of the range that holds `address`.
  std::optional<std::size_t> find(std::uint64_t address) const;

  bool overlaps(address_range other) const;
  bool overlaps(const address_set& other) const;

private:
  std::vector<address_range> ranges_;
};

/// Whether the ranges overlap and one of them is written.
bool conflict(const memory_access& first, const memory_access& second);

struct owned_range {
  address_range bytes;
  bool writes = false;
  /// Ranges of one owner do not conflict.
  std::size_t owner = 0;
  /// For the caller to tell them apart.
  std::size_t label = 0;
};

/// The one with the lower label comes first.
std::optional<std::pair<owned_range, owned_range>> first_conflict(std::vector<owned_range> all);

} // namespace weft::detail
