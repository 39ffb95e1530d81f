#pragma once

#include <weft/dsl/core/config.hpp>

#include <cstdint>

// Philox4x32-10, of Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (SC 2011).
namespace weft::detail {

struct philox_block {
  std::uint32_t words[4];
};

/// The low half of `key` is its first word.
WEFT_DETAIL_INLINE philox_block philox(philox_block block, std::uint64_t key) {
  auto first_key = static_cast<std::uint32_t>(key);
  auto second_key = static_cast<std::uint32_t>(key >> 32U);
  WEFT_DETAIL_UNROLLED
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * block.words[0];
    const std::uint64_t second = std::uint64_t{0xCD9E8D57} * block.words[2];
    block = {{static_cast<std::uint32_t>(second >> 32U) ^ block.words[1] ^ first_key,
              static_cast<std::uint32_t>(second),
              static_cast<std::uint32_t>(first >> 32U) ^ block.words[3] ^ second_key,
              static_cast<std::uint32_t>(first)}};
    first_key += 0x9E3779B9;
    second_key += 0xBB67AE85;
  }
  return block;
}

} // namespace weft::detail
