#pragma once

#include "lowering/ir.hpp"

#include <cstdint>
#include <vector>

namespace weft::detail {

struct address_range {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

inline address_range range_at(const void* data, std::size_t bytes) {
  const auto begin = reinterpret_cast<std::uintptr_t>(data);
  return {.begin = begin, .end = begin + bytes};
}

class address_set {
public:
  address_set() = default;
  explicit address_set(std::vector<address_range> ranges);

  /// In order, and no two touch.
  const std::vector<address_range>& ranges() const { return ranges_; }

  bool overlaps(address_range other) const;
  bool overlaps(const address_set& other) const;

private:
  std::vector<address_range> ranges_;
};

/// The bytes that some work declares that it uses, and those of them that it may write.
struct footprint {
  footprint() = default;
  explicit footprint(const std::vector<memory_access>& accesses);

  /// Whether the order of the two matters.
  bool conflicts_with(const footprint& other) const {
    return written.overlaps(other.used) || used.overlaps(other.written);
  }

  address_set used;
  address_set written;
};

/// What the steps of `program` declare, its vars too. That includes the ranges that stand for its slots.
std::vector<memory_access> accesses_of(const ir& program);

} // namespace weft::detail
