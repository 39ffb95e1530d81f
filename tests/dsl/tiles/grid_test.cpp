#include "support/workflows.hpp"

#include <algorithm>
#include <array>

using namespace weft;
using namespace weft::testing;

namespace {

std::array<unsigned, 3> grid_for(const std::vector<index_t>& counts) {
  const dim3 grid = detail::grid_for_tiles(counts);
  return {grid.x, grid.y, grid.z};
}

std::vector<index_t> draw_order(index_t count, std::uint64_t& random) {
  detail::visit_order order(count, random);
  return tabulate<index_t>(count, [&](index_t /*turn*/) { return order.next(); });
}

} // namespace

TEST_CASE("the last axis takes the grid's x, and the others fold into y and z") {
  CHECK(grid_for({7}) == std::array{7U, 1U, 1U});
  CHECK(grid_for({65'535, 0x7FFF'FFFF}) == std::array{0x7FFF'FFFFU, 65'535U, 1U});
  CHECK(grid_for({65'537, 3}) == std::array{3U, 32'769U, 2U});
  CHECK(grid_for({65'535, 65'535, 2}) == std::array{2U, 65'535U, 65'535U});
}

TEST_CASE("no tiles still make a grid that CUDA accepts, and too many are refused") {
  CHECK(grid_for({0}) == std::array{1U, 1U, 1U});
  CHECK(grid_for({0, index_t{1} << 40}) == std::array{1U, 1U, 1U});
  CHECK_ERROR(grid_for({index_t{1} << 31}), usage_error, "use a larger tile_shape");
  CHECK_ERROR(grid_for({65'536, 65'535, 1}), usage_error, "use a larger tile_shape");
}

TEST_CASE("an order visits each number once, and changes from draw to draw unless the seed is zero") {
  std::uint64_t none = 0;
  CHECK(draw_order(100, none) == iota<index_t>(100));
  std::uint64_t random = 1;
  CHECK(draw_order(256, random) != draw_order(256, random));
  for (const index_t count : {0, 1, 2, 30, 256, 1001}) {
    std::vector<index_t> order = draw_order(count, random);
    std::ranges::sort(order);
    CHECK(order == iota<index_t>(count));
  }
}
