#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

// The container in which nvcc keeps a file's device code. Its layout is not documented, so every size is
// checked, and anything unexpected counts as no PTX.
namespace weft::detail {

enum class compression : std::uint8_t { none, lz4, zstandard };

struct ptx_entry {
  /// Such as 90.
  unsigned architecture = 0;
  compression packing = compression::none;
  std::span<const std::byte> bytes;
  std::size_t unpacked_size = 0;
};

/// The bytes of the fat binary that starts at `start`, or none if none does.
std::span<const std::byte> fat_binary_at(const void* start);

/// The highest architecture comes first.
std::vector<ptx_entry> ptx_entries(std::span<const std::byte> fat_binary);

std::optional<std::string> unpack(const ptx_entry& entry);

} // namespace weft::detail
