#include "lowering/codegen/parameter_block.hpp"

#include <array>
#include <cstring>

namespace weft::detail {

std::byte* program_memory::locate(const address_expr& place) const {
  if (place.space == address_space::absolute)
    return reinterpret_cast<std::byte*>(place.offset); // NOLINT(performance-no-int-to-ptr): it was a pointer.
  const std::array bases{arena, mailbox, staging, scratch};
  return bases.at(static_cast<std::size_t>(place.space) - 1) + place.offset;
}

std::size_t parameter_block::add(const void* bytes, std::size_t size, std::size_t alignment) {
  const std::size_t offset = round_up(bytes_.size(), alignment);
  bytes_.resize(offset + round_up(size, alignment));
  if (bytes != nullptr)
    set(offset, bytes, size);
  return offset;
}

std::size_t parameter_block::add(const address_expr& place) {
  const std::size_t offset = add(nullptr, word_size, word_size);
  set(offset, place);
  return offset;
}

void parameter_block::set(std::size_t offset, const address_expr& place) {
  addresses_.emplace_back(offset, place);
}

void parameter_block::set(std::size_t offset, const void* bytes, std::size_t size) {
  std::memcpy(&bytes_[offset], bytes, size);
}

std::vector<std::byte> parameter_block::placed_in(const program_memory& memory) const {
  std::vector<std::byte> placed = bytes_;
  for (const auto& [offset, place] : addresses_) {
    const std::byte* const pointer = memory.locate(place);
    std::memcpy(&placed[offset], static_cast<const void*>(&pointer), word_size);
  }
  return placed;
}

} // namespace weft::detail
