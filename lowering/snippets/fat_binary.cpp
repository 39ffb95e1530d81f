#include "lowering/snippets/fat_binary.hpp"

#include <lz4.h>
#include <range/v3/algorithm/stable_sort.hpp>
#include <zstd.h>

#include <cstring>
#include <functional>

namespace weft::detail {
namespace {

struct file_header {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_size;
  std::uint64_t size;
};

struct entry_header {
  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_size;
  std::uint64_t size;
  std::uint32_t packed_size;
  std::uint32_t options;
  std::uint32_t code_version;
  std::uint32_t architecture;
  std::uint64_t name;
  std::uint64_t flags;
  std::uint64_t unused;
  std::uint64_t unpacked_size;
};

constexpr std::uint32_t magic = 0xBA55ED50;
constexpr std::uint16_t ptx_kind = 1;
constexpr std::uint64_t zstandard_flag = 0x8000;
constexpr std::size_t most_bytes = std::size_t{1} << 30;
/// PTX packs about tenfold, so a size far past that is damage.
constexpr std::size_t most_expansion = 1024;

template <class Header>
std::optional<Header> header_of(std::span<const std::byte> bytes) {
  Header header{};
  if (bytes.size() < sizeof header)
    return std::nullopt;
  std::memcpy(&header, bytes.data(), sizeof header);
  const bool fits = header.header_size >= sizeof header && header.header_size <= bytes.size() &&
                    header.size <= bytes.size() - header.header_size;
  return fits ? std::optional(header) : std::nullopt;
}

std::optional<ptx_entry> entry_from(const entry_header& header, std::span<const std::byte> payload) {
  if (header.packed_size == 0)
    return ptx_entry{.architecture = header.architecture, .bytes = payload, .unpacked_size = payload.size()};
  if (header.packed_size > std::min(payload.size(), most_bytes) ||
      header.unpacked_size > std::min(most_bytes, most_expansion * header.packed_size))
    return std::nullopt;
  return ptx_entry{.architecture = header.architecture,
                   .packing =
                       (header.flags & zstandard_flag) != 0 ? compression::zstandard : compression::lz4,
                   .bytes = payload.first(header.packed_size),
                   .unpacked_size = header.unpacked_size};
}

} // namespace

std::span<const std::byte> fat_binary_at(const void* start) {
  file_header header{};
  std::memcpy(&header, start, sizeof header);
  return {static_cast<const std::byte*>(start), header.magic == magic ? header.header_size + header.size : 0};
}

std::vector<ptx_entry> ptx_entries(std::span<const std::byte> fat_binary) {
  std::vector<ptx_entry> found;
  const auto file = header_of<file_header>(fat_binary);
  if (!file || file->magic != magic)
    return found;
  std::span<const std::byte> rest = fat_binary.subspan(file->header_size, file->size);
  while (const auto header = header_of<entry_header>(rest)) {
    if (const auto entry = entry_from(*header, rest.subspan(header->header_size, header->size));
        entry && header->kind == ptx_kind)
      found.push_back(*entry);
    rest = rest.subspan(header->header_size + header->size);
  }
  ranges::stable_sort(found, std::greater<>{}, &ptx_entry::architecture);
  return found;
}

std::optional<std::string> unpack(const ptx_entry& entry) {
  const auto* const packed = reinterpret_cast<const char*>(entry.bytes.data());
  std::string text(entry.unpacked_size, '\0');
  std::size_t size = text.size();
  if (entry.packing == compression::none)
    text.assign(packed, size);
  else if (entry.packing == compression::zstandard)
    size = ZSTD_decompress(text.data(), text.size(), packed, entry.bytes.size());
  else
    size = static_cast<std::size_t>(LZ4_decompress_safe(
        packed, text.data(), static_cast<int>(entry.bytes.size()), static_cast<int>(size)));
  // Both libraries' errors are other numbers than the size.
  if (size != text.size())
    return std::nullopt;
  text.resize(std::min(text.find('\0'), size));
  return text;
}

} // namespace weft::detail
