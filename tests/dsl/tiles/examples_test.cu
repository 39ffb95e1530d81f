// The examples' algorithms at the edges of their tiles. On the CPU, threads and blocks run in shuffled order.
#include "support/workflows.hpp"

#include <bitonic_sort.hpp>
#include <merge_sort.hpp>
#include <tiled_ops.hpp>

#include <algorithm>
#include <array>

using namespace weft;
using namespace weft::testing;

namespace {

void run_shuffled(const flow& work) { compile(test_device(), work, {.shuffle_seed = 11}).run(); }

/// Only the high half of a key is compared, so the low half shows what became of equal keys.
struct by_high_half {
  WEFT_FN bool operator()(unsigned a, unsigned b) const { return a >> 16 < b >> 16; }
};

/// Scattered with many ties, rising, falling, and all equal.
std::vector<std::vector<unsigned>> inputs_of(index_t size) {
  const auto keyed = [=](auto key) {
    return tabulate<unsigned>(size, [=](index_t i) { return key(i) << 16 | i; });
  };
  return {keyed([](index_t i) { return i * i * 7919 % 997; }), keyed([](index_t i) { return i; }),
          keyed([=](index_t i) { return size - i; }), keyed([](index_t /*i*/) { return 5; })};
}

} // namespace

TEST_CASE("the transpose and the product are right at ragged edges") {
  for (const auto [rows, inner, columns] : std::vector<std::array<int, 3>>{
           {0, 3, 2}, {3, 0, 2}, {2, 3, 0}, {1, 1, 1}, {128, 64, 128}, {129, 65, 127}, {63, 15, 257}}) {
    CAPTURE(rows);
    const auto left = tabulate<float>(index_t{rows} * inner, [](index_t i) { return i * 31 % 101; });
    const auto right = tabulate<float>(index_t{inner} * columns, [](index_t i) { return i * 17 % 23 - 11; });
    const buffer<float> a(test_device(), left);
    const buffer<float> turned(test_device(), a.size());
    const buffer<float> product(test_device(), std::vector<float>(std::size_t{1} * rows * columns, 0.5F));
    run_shuffled(examples::transpose(a, turned, rows, inner) >>
                 examples::multiply(a, buffer<float>(test_device(), right), product, rows, inner, columns));

    std::vector<float> expected_turned(left.size());
    std::vector<float> expected_product(product.size());
    for (int row = 0; row < rows; ++row)
      for (int k = 0; k < inner; ++k) {
        expected_turned[k * rows + row] = left[row * inner + k];
        for (int column = 0; column < columns; ++column)
          expected_product[row * columns + column] += left[row * inner + k] * right[k * columns + column];
      }
    CHECK(turned.to_host() == expected_turned);
    CHECK(product.to_host() == expected_product);
  }
}

TEST_CASE("the merge sort is stable for any number of tiles, and can run again") {
  constexpr index_t tile = examples::merging::tile_size<unsigned>;
  for (const index_t size : std::vector<index_t>{0, 1, 2, 17, 18, 35, tile - 1, tile, tile + 1, 2 * tile,
                                                 3 * tile - 1, 4 * tile + 1, 11 * tile + 100}) {
    CAPTURE(size);
    const buffer<unsigned> keys(test_device(), size);
    const program sorter = compile(test_device(), examples::merge_sort(test_device(), keys, by_high_half{}),
                                   {.shuffle_seed = 5});
    for (std::vector<unsigned>& values : inputs_of(size)) {
      keys.copy_from(values);
      sorter.run();
      std::ranges::stable_sort(values, by_high_half{});
      CHECK(keys.to_host() == values);
    }
  }
}

TEST_CASE("the bitonic sort needs no padding") {
  for (const index_t size : {0, 1, 2, 3, 5, 64, 65, 1000, 2049})
    for (const std::vector<unsigned>& values : inputs_of(size)) {
      CAPTURE(size);
      const buffer<unsigned> keys(test_device(), values);
      run_shuffled(examples::bitonic_sort(test_device(), keys, by_high_half{}));
      CHECK(std::ranges::is_sorted(keys.to_host(), by_high_half{}));
      CHECK(std::ranges::is_permutation(keys.to_host(), values));
    }
}
