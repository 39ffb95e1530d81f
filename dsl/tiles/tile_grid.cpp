#include <weft/dsl/core/errors.hpp>
#include <weft/dsl/tiles/tile_grid.hpp>

#include <fmt/format.h>

#include <functional>
#include <numeric>
#include <string>

namespace weft::detail {
namespace {

constexpr index_t most_blocks_along_x = 0x7FFF'FFFF;
constexpr index_t most_blocks_along_y = 0xFFFF;

/// A xorshift generator, whose state never becomes zero. The product spreads the bits of a small seed.
index_t draw_below(index_t limit, std::uint64_t& random) {
  random ^= random << 13;
  random ^= random >> 7;
  random ^= random << 17;
  return static_cast<index_t>((random * 0x9E37'79B9'7F4A'7C15 >> 16) % static_cast<std::uint64_t>(limit));
}

} // namespace

dim3 grid_for_tiles(std::span<const index_t> counts) {
  const index_t across = counts.back();
  const index_t rows = std::accumulate(counts.begin(), counts.end() - 1, index_t{1}, std::multiplies{});
  if (across == 0 || rows == 0)
    return {};
  if (across > most_blocks_along_x || rows > most_blocks_along_y * most_blocks_along_y)
    throw usage_error(
        fmt::format("{} by {} tiles are more than a CUDA grid holds; use a larger tile_shape", rows, across));
  const index_t layers = (rows + most_blocks_along_y - 1) / most_blocks_along_y;
  return {static_cast<unsigned>(across), static_cast<unsigned>((rows + layers - 1) / layers),
          static_cast<unsigned>(layers)};
}

visit_order::visit_order(index_t count, std::uint64_t& random) : count_(count) {
  if (random == 0 || count < 2)
    return;
  current_ = draw_below(count, random);
  do
    step_ = draw_below(count, random);
  while (std::gcd(step_, count) != 1);
}

} // namespace weft::detail
