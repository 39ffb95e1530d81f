#include "support/lowered.hpp"

using namespace weft;
using namespace weft::testing;

namespace {

struct span_of_values {
  int lowest;
  int highest;
  short count;
};

/// Leaves four numbers for each tile, from the three kinds of terms.
template <class Block>
struct summarise_tile {
  static constexpr bool runs_on_cpu = true;

  WEFT_FN void operator()(const Block& tile, span<const int> all, span<int> found) const {
    using element = typename Block::element;
    per_thread<int, Block> own;
    tile.each_element([&](element at) { own[at.thread] += all[at.position]; });
    const int total = tile.sum(own);
    const int odd_threads = tile.sum([](tile_thread t) { return t % 2 == 1; });
    const auto both = [](span_of_values a, span_of_values b) {
      return span_of_values{.lowest = a.lowest < b.lowest ? a.lowest : b.lowest,
                            .highest = a.highest > b.highest ? a.highest : b.highest,
                            .count = static_cast<short>(a.count + b.count)};
    };
    const span_of_values range =
        tile.reduce(both, span_of_values{.lowest = 1 << 30, .highest = 0, .count = 0}, [&](element at) {
          return span_of_values{.lowest = all[at.position], .highest = all[at.position], .count = 1};
        });
    tile.each_thread([&](tile_thread t) {
      if (t != Block::threads - 1)
        return;
      int* const mine = &found[4 * tile.index()];
      mine[0] = total;
      mine[1] = odd_threads;
      mine[2] = range.highest - range.lowest;
      mine[3] = range.count;
    });
  }
};

template <int Threads>
void check_totals() {
  using block = tile_block<tile_shape<300>, Threads>;
  const buffer<int> all(test_device(), iota<int>(601));
  const buffer<int> found(test_device(), 12);
  const var<int> size(test_device(), 601);
  const std::vector expected{44'850, Threads / 2, 299, 300,         134'850, Threads / 2,
                             299,    300,         600, Threads / 2, 0,       1};
  compile(test_device(), tiles(block::over(size), reads(all), writes(found), summarise_tile<block>{}),
          {.shuffle_seed = 1})
      .run();
  CHECK(found.to_host() == expected);
}

} // namespace

TEST_CASE("a tile's totals take in every thread and element, with whole warps or not") {
  check_totals<1>();
  check_totals<45>();
  check_totals<512>();
}

TEST_CASE("code between phases may branch on a sum, and the step still keeps to what it declares") {
  using row = tile_block<tile_shape<1, 100>, 64>;
  const buffer<double> all(test_device(),
                           tabulate<double>(300, [](index_t i) { return 1 << (i / 100 * 3); }));
  const flow shrink = tiles(row::over(3, 100), updates(all), [] WEFT_FN(row tile, span<double> values) {
    while (tile.sum([&](row::element at) { return values[at.position]; }) > 250)
      tile.each_element([&](row::element at) { values[at.position] /= 2; });
  });
  const program compiled = compile(test_device(), shrink);
  compiled.run();
  CHECK(all.to_host() == tabulate<double>(300, [](index_t i) { return i < 100 ? 1 : 2; }));
  CHECK(compiled.explain().c_str() != doctest::Contains("opaque"));
}
