// `tiles` as part of a resident kernel or a batch.
#include "support/add_amount.hpp"
#include "support/assembly.hpp"

#include <algorithm>
#include <span>

using namespace weft;
using namespace weft::testing;

namespace {

/// Reverses each tile, and adds its total and `amount` to every element.
template <class Block>
struct mirror {
  static constexpr bool runs_on_cpu = true;
  using staging = int[Block::shape::elements];

  WEFT_FN void operator()(const Block& tile, staging& staged, span<int> all, int amount) const {
    tile.each_element([&](typename Block::element at) { staged[at.local[0]] = all[at.position]; });
    const int total = tile.sum([&](typename Block::element at) { return staged[at.local[0]] % 2; });
    tile.each_element([&](typename Block::element at) {
      all[at.position] = staged[tile.size() - 1 - at.local[0]] + total + amount;
    });
  }
};

template <int Elements, int Threads, class Size, class Amount>
flow mirrored(const array_ref<int>& all, const Size& size, const Amount& amount) {
  using block = tile_block<tile_shape<Elements>, Threads>;
  return tiles(block::over(size), shared_memory<int[Elements]>, updates(all), amount, mirror<block>{});
}

void mirror_on_host(std::span<int> all, std::size_t elements, int amount) {
  for (std::size_t first = 0; first < all.size(); first += elements) {
    const std::span<int> tile = all.subspan(first, std::min(elements, all.size() - first));
    const auto total =
        static_cast<int>(std::ranges::count_if(tile, [](int element) { return element % 2 == 1; }));
    std::ranges::reverse(tile);
    for (int& element : tile)
      element += total + amount;
  }
}

} // namespace

TEST_CASE("tiles of several sizes run in one loop with other steps") {
  const device dev = test_device();
  const var<int> pass(dev);
  for (const index_t size : {0, 5, 333, on_gpu() ? unless_racechecked(20'011, 3303) : 700}) {
    const buffer<int> all(dev, size);
    const var<index_t> count(dev, size);
    std::vector<int> expected = iota<int>(size);
    for (int turn = 0; turn < 3; ++turn) {
      mirror_on_host(expected, 100, turn);
      std::ranges::for_each(expected, [](int& element) { ++element; });
      mirror_on_host(expected, 130, 2);
    }
    const flow work = repeat(3, mirrored<100, 32>(all, count, pass) >> each(inout(all), 1, add_amount{}) >>
                                    mirrored<130, 64>(all, size, 2))
                          .counting(pass);
    under_each_setting(work, [&](const program& ready) {
      all.copy_from(iota<int>(size));
      ready.run();
      CHECK(all.to_host() == expected);
    });
  }
}

TEST_CASE("a resident tile may fail, and have several axes") {
  using block = tile_block<tile_shape<4, 8>, 32>;
  const device dev = test_device();
  const buffer<int> cells(dev, 9 * 20);
  const var<int> pass(dev);
  const auto count = tiles(block::over(9, 20), updates(cells), pass, may_fail("the third pass"),
                           [] WEFT_FN(block tile, span<int> all, int number, failure fail) {
                             tile.each_element([&](block::element at) {
                               all[at.position] += static_cast<int>(100 * at.global[0] + at.global[1]);
                               if (number == 2 && at.position == 179)
                                 fail();
                             });
                           });
  under_each_setting(fill(cells, 0) >> repeat(9, count).counting(pass), [&](const program& ready) {
    CHECK_ERROR(ready.run(), device_error, "the third pass");
    CHECK(cells.to_host() == tabulate<int>(180, [](index_t i) { return 3 * (100 * (i / 20) + i % 20); }));
  });
}

TEST_CASE("a problem of a batch may work in tiles") {
  const device dev = test_device();
  const buffer<int> all(dev, 20 * 250);
  std::vector<int> expected = iota<int>(all.size());
  for (std::size_t k = 0; k < 20; ++k)
    mirror_on_host(std::span(expected).subspan(k * 250, 250), 100, static_cast<int>(k));
  const flow work = batched(20, [&](const var<index_t>& k) {
    const buffer<int> own(dev, 250);
    return copy(all.slice(k * 250, 250), own) >> mirrored<100, 32>(own, 250, cast<int>(k)) >>
           copy(own, all.slice(k * 250, 250));
  });
  under_each_setting(work, [&](const program& ready) {
    all.copy_from(iota<int>(all.size()));
    ready.run();
    CHECK(all.to_host() == expected);
  });
}

TEST_CASE("a block has no more tiles than it has barriers and shared memory for" * cpu_only()) {
  const buffer<int> all(cpu(), 1 << 24);
  const auto explains = [](const flow& step, std::string_view words) {
    return lowered(repeat(50, step).resident(), {.loops = loop_form::one_block}).explains(words);
  };
  CHECK(explains(mirrored<64, 64>(all, all.size(), 1), "one block of 960 threads"));
  CHECK(explains(mirrored<6000, 256>(all, all.size(), 1), "one block of 512 threads"));
}

TEST_CASE("a loop with few tiles is resident, and one with many gives them their own kernel" * cpu_only()) {
  const auto work = [](index_t size) {
    return repeat(50, mirrored<1000, 256>(buffer<int>(cpu(), size), size, 1));
  };
  CHECK(lowered(work(200'000)).explains("is resident in a grid of 100 blocks of 512 threads"));
  CHECK(lowered(work(2'000'000)).count<detail::step_node>() != 0);
  CHECK(lowered(work(2'000'000).resident()).count<detail::step_node>() == 0);
  CHECK(lowered(work(200'000), {.loops = loop_form::conditional}).count<detail::step_node>() == 1);
  for (const int architecture : {75, 90})
    for (const std::string& report : assemble_all(work(200'000), {}, architecture))
      CHECK(report.find(" 0 bytes spill stores") != std::string::npos);
}

TEST_CASE("tiles with a barrier or shared memory of their own are not pasted" * gpu_only()) {
  using block = tile_block<tile_shape<64>>;
  const buffer<int> all(gpu(), iota<int>(128));
  const auto reverse = tiles(block::over(128), updates(all), [] __device__(block tile, span<int> elements) {
    __shared__ int staged[64]; // NOLINT(bugprone-dynamic-static-initializers): it has none.
    staged[threadIdx.x] = elements[tile.origin() + threadIdx.x];
    __syncthreads();
    elements[tile.origin() + threadIdx.x] = staged[63 - threadIdx.x];
  });
  compile(gpu(), repeat(3, reverse)).run();
  CHECK(all.to_host() == tabulate<int>(128, [](index_t i) { return i ^ 63; }));
}
