#include "support/lowered.hpp"

#include <cuda/atomic>

#include <algorithm>
#include <array>

using namespace weft;
using namespace weft::testing;

namespace {

using strip = tile_block<tile_shape<100>, 32>;

/// Adds one to each element, and more if its coordinates disagree with its position, tile or thread.
template <class Block>
struct count_visits {
  static constexpr bool runs_on_cpu = true;

  WEFT_FN void operator()(const Block& tile, span<int> visits) const {
    tile.each_element([&](typename Block::element at) {
      index_t position = 0;
      int number = 0;
      bool consistent = true;
      for (int axis = 0; axis < Block::rank; ++axis) {
        position = position * tile.extent(axis) + at.global[axis];
        number = number * Block::shape::size(axis) + at.local[axis];
        consistent &=
            at.global[axis] == tile.origin(axis) + at.local[axis] && at.local[axis] < tile.size(axis);
      }
      consistent &= position == at.position && number % Block::threads == at.thread;
      cuda::atomic_ref<int, cuda::thread_scope_device>(visits[at.position]) += consistent ? 1 : 100;
    });
  }
};

/// Checks that `compiled` visits the first `count` elements once, and none of those after them.
void check_visits(const program& compiled, const buffer<int>& visits, index_t count) {
  visits.copy_from(std::vector<int>(visits.size()));
  compiled.run();
  CHECK(visits.to_host() == tabulate<int>(visits.size(), [=](index_t i) { return i < count; }));
}

template <class Block, class... Extent>
void check_cover(Extent... extents) {
  const index_t count = (index_t{1} * ... * extents);
  CAPTURE(count);
  const buffer<int> visits(test_device(), count + 5000);
  const auto work = tiles(Block::over(extents...), updates(visits), count_visits<Block>{});
  check_visits(compile(test_device(), work, {.shuffle_seed = 7}), visits, count);
}

/// Reverses each tile, and adds `amount`.
struct reverse_and_add {
  static constexpr bool runs_on_cpu = true;

  WEFT_FN void operator()(strip tile, int (&staged)[100], span<int> all, int amount) const {
    tile.each_element([&](strip::element at) { staged[at.local[0]] = all[at.position] + amount; });
    tile.each_element([&](strip::element at) { all[at.position] = staged[tile.size() - 1 - at.local[0]]; });
  }
};

void reverse_and_add_on_host(std::vector<int>& values, index_t begin, index_t end, int amount) {
  for (index_t first = begin; first < end; first += 100)
    std::reverse(values.begin() + first, values.begin() + std::min(first + 100, end));
  for (index_t i = begin; i < end; ++i)
    values[i] += amount;
}

struct alignas(64) large {
  double values[7500];
};

} // namespace

TEST_CASE("each element inside the extent is visited once, in one to three dimensions") {
  for (const index_t size : ragged_sizes())
    check_cover<strip>(size);
  for (const auto [layers, rows, columns] : std::vector<std::array<int, 3>>{
           {1, 1, 1}, {2, 0, 9}, {0, 4, 9}, {3, 5, 0}, {4, 16, 32}, {5, 17, 33}, {7, 3, 70}}) {
    check_cover<tile_block<tile_shape<8, 16>, 32>>(rows, columns);
    check_cover<tile_block<tile_shape<5, 7>, 12>>(rows, columns);
    check_cover<tile_block<tile_shape<2, 4, 16>, 8>>(layers, rows, columns);
  }
}

TEST_CASE("more than 65,535 tiles along a slow axis are all visited") {
  check_cover<tile_block<tile_shape<5, 7>, 12>>(5 * 65'537 - 1, 2);
  check_cover<tile_block<tile_shape<2, 4, 16>, 8>>(2 * 65'537 - 1, 1, 3);
  check_cover<tile_block<tile_shape<2, 4, 16>, 8>>(3, 4 * 65'537 - 1, 1);
}

TEST_CASE("coordinates and positions pass 32 bits") {
  using block = tile_block<tile_shape<2, 1 << 20>>;
  const index_t columns = (index_t{1} << 33) + 3;
  const buffer<index_t> last(test_device(), 3);
  const auto note_corner = [] WEFT_FN(block tile, span<index_t> seen) {
    if (tile.size(0) == 1 && tile.size(1) == 3)
      tile.each_element([&](block::element at) { seen[at.local[1]] = at.position + at.global[1]; });
  };
  compile(test_device(), tiles(block::over(3, columns), writes(last), note_corner)).run();
  CHECK(last.to_host() == std::vector{4 * columns - 6, 4 * columns - 4, 4 * columns - 2});
}

TEST_CASE("extents may be device scalars, and a negative or overflowing one ends the run") {
  using brick = tile_block<tile_shape<2, 3, 5>, 64>;
  const var<index_t> layers(test_device());
  const var<int> columns(test_device());
  const buffer<int> visits(test_device(), 130'000);
  const auto work = tiles(brick::over(layers, 7, columns + 1), updates(visits), count_visits<brick>{});
  under_each_setting(work.named("cover"), [&](const program& compiled) {
    for (const auto [deep, wide] :
         std::vector<std::array<int, 2>>{{3, 11}, {0, 4}, {4, 0}, {1, 1}, {301, 61}}) {
      layers.set(deep);
      columns.set(wide - 1);
      check_visits(compiled, visits, index_t{deep} * 7 * wide);
    }
    const std::vector<int> before = visits.to_host();
    layers.set(-1);
    CHECK_ERROR(compiled.run(), device_error, "its extent is negative");
    layers.set(index_t{1} << 60);
    CHECK_ERROR(compiled.run(), device_error, "\"cover\"");
    CHECK(visits.to_host() == before);
  });
}

TEST_CASE("tiles run in loops and branches, on slices and scalars that the device decides") {
  const buffer<int> a(test_device(), 1234);
  const var<int> i(test_device());
  const auto whole =
      tiles(strip::over(a.size()), shared_memory<int[100]>, updates(a), 1000, reverse_and_add{});
  const auto part = tiles(strip::over(i * 150), shared_memory<int[100]>, updates(a.slice(i, i * 150)), i + 1,
                          reverse_and_add{});
  const auto work =
      repeat(9, when(i % 3 == 1, whole).otherwise(part) >> break_if(i == 6) >> whole).counting(i);

  std::vector<int> expected = iota<int>(a.size());
  for (int pass = 0; pass <= 6; ++pass) {
    if (pass % 3 == 1)
      reverse_and_add_on_host(expected, 0, a.size(), 1000);
    else
      reverse_and_add_on_host(expected, pass, pass + pass * 150, pass + 1);
    if (pass < 6)
      reverse_and_add_on_host(expected, 0, a.size(), 1000);
  }
  under_each_setting(work, [&](const program& compiled) {
    a.copy_from(iota<int>(a.size()));
    compiled.run();
    CHECK(a.to_host() == expected);
  });
}

TEST_CASE("values last between phases, a block loops on a broadcast, and an updated var is read as it was") {
  using block = tile_block<tile_shape<1000>, 64>;
  const buffer<int> a(test_device(), iota<int>(7777));
  const var<int> total(test_device());
  const auto add_up = [] WEFT_FN(block tile, int (&partial)[64], int& width, span<const int> all, int& sum,
                                 int limit) {
    per_thread<int, block> mine;
    tile.each_element([&](block::element at) { mine[at.thread] += all[at.position] < limit ? 1 : 0; });
    tile.each_thread([&](tile_thread thread) {
      partial[thread] = mine[thread];
      if (thread == 0)
        width = 32;
    });
    while (const int half = tile.broadcast(width))
      tile.each_thread([&](tile_thread thread) {
        if (thread < half)
          partial[thread] += partial[thread + half];
        if (thread == 63)
          width = half / 2;
      });
    tile.each_thread([&](tile_thread thread) {
      if (thread == 0)
        cuda::atomic_ref<int, cuda::thread_scope_device>{sum} += partial[0];
    });
  };
  const auto work = tiles(block::over(total), shared_memory<int[64]>, shared_memory<int>, reads(a),
                          updates(total), total - 1, add_up);
  under_each_setting(assign(total, 3333) >> work >> work, [&](const program& compiled) {
    compiled.run();
    CHECK(total.get() == 2 * (2 * 3333 - 1) - 1);
  });
}

TEST_CASE("shared memory may pass 48 KB, and each part is aligned and apart from the others") {
  using block = tile_block<tile_shape<7500>, 1024>;
  const buffer<double> a(test_device(), iota<double>(15'000));
  const auto mirror = [] WEFT_FN(block tile, char& first, large& staged, short& last, span<double> all) {
    tile.each_element([&](block::element at) {
      staged.values[at.local[0]] = all[at.position];
      if (at.local[0] == 5) {
        first = 1;
        last = reinterpret_cast<std::uintptr_t>(&staged) % 64 == 0 ? 2 : 0;
      }
    });
    tile.each_element(
        [&](block::element at) { all[at.position] = staged.values[7499 - at.local[0]] + first + last; });
  };
  compile(test_device(), tiles(block::over(a.size()), shared_memory<char>, shared_memory<large>,
                               shared_memory<short>, updates(a), mirror))
      .run();
  CHECK(a.to_host() ==
        tabulate<double>(a.size(), [](index_t i) { return i / 7500 * 7500 + 7499 - i % 7500 + 3; }));
}

TEST_CASE("a reported failure lets its step finish and stops the next, and the next run is clean") {
  const buffer<int> a(test_device(), 950);
  const var<int> size(test_device(), 950);
  const var<int> bad(test_device());
  const auto step = static_cast<int>(a.size() / 950);
  const auto mark = [step] WEFT_FN(strip tile, span<int> all, int wrong, failure fail) {
    tile.each_element([&](strip::element at) {
      all[at.position] += step;
      if (at.position == wrong)
        fail();
    });
  };
  const auto work = fill(a, 0) >> tiles(strip::over(size), updates(a), bad, may_fail("bad element"), mark) >>
                    tiles(strip::over(950), updates(a), count_visits<strip>{});
  under_each_setting(work, [&](const program& compiled) {
    bad.set(417);
    CHECK_ERROR(compiled.run(), device_error, "bad element");
    CHECK(a.to_host() == std::vector<int>(950, 1));
    bad.set(-1);
    compiled.run();
    CHECK(a.to_host() == std::vector<int>(950, 2));
  });
}

TEST_CASE("compile refuses bad extents and overlapping arguments, and numbers the arguments as written") {
  const buffer<int> a(test_device(), 100);
  const auto cover = [&](index_t size) {
    return tiles(strip::over(size), updates(a), count_visits<strip>{});
  };
  CHECK_ERROR(static_cast<void>(compile(test_device(), cover(-1))), usage_error, "its extent is negative");
  CHECK_ERROR(static_cast<void>(compile(test_device(), cover(index_t{1} << 50))), usage_error,
              "larger tile_shape");
  const auto in_place = tiles(strip::over(100), shared_memory<int>, reads(a), writes(a),
                              [] WEFT_FN(strip, int&, span<const int>, span<int>) {});
  CHECK_ERROR(static_cast<void>(compile(test_device(), in_place)), usage_error, "arguments 3 and 4");
}

TEST_CASE("a step that holds a raw pointer, or declares no array, keeps its place in the order") {
  const buffer<int> a(test_device(), 100);
  const buffer<int> b(test_device(), 100);
  int* const raw = a.data();
  const auto undeclared = tiles(strip::over(100), [raw] WEFT_FN(strip tile) {
    tile.each_element([&](strip::element at) { raw[at.position] *= 3; });
  });
  const auto captured = tiles(strip::over(100), writes(b), [raw] WEFT_FN(strip tile, span<int> to) {
    tile.each_element([&](strip::element at) { to[at.position] = raw[at.position]; });
  });
  under_each_setting(fill(a, 2) >> undeclared >> fill(a.slice(0, 1), 6) >> captured >> fill(a, 0),
                     [&](const program& compiled) {
                       compiled.run();
                       CHECK(b.to_host() == std::vector<int>(100, 6));
                     });
}

TEST_CASE("a __device__ lambda may use warp intrinsics, and cpu() refuses it") {
  const buffer<int> a(test_device(), 32);
  const auto work = tiles(strip::over(1), writes(a), [] __device__(strip tile, span<int> all) {
    tile.each_thread([&](tile_thread thread) { all[thread] = __shfl_sync(~0U, int{thread}, 31 - thread); });
  });
  if (on_gpu()) {
    compile(test_device(), work).run();
    CHECK(a.to_host() == tabulate<int>(32, [](index_t i) { return 31 - i; }));
  } else {
    CHECK_ERROR(static_cast<void>(compile(cpu(), work)), usage_error, "write the lambda as `[] WEFT_FN");
  }
}

TEST_CASE("the CPU shuffles tiles and threads, and poisons shared memory" * cpu_only()) {
  const buffer<int> order(cpu(), 8 * 32);
  const var<int> turn(cpu());
  const auto note = [] WEFT_FN(strip tile, int (&stale)[32], span<int> seen, int& next) {
    tile.each_thread([&](tile_thread thread) {
      seen[next++] = stale[thread] == -1 ? static_cast<int>(tile.index()) * 32 + thread : -1;
      stale[thread] = 0;
    });
  };
  const flow work =
      assign(turn, 0) >> tiles(strip::over(800), shared_memory<int[32]>, writes(order), updates(turn), note);
  compile(cpu(), work).run();
  CHECK(order.to_host() == iota<int>(order.size()));

  compile(cpu(), work, {.shuffle_seed = 3}).run();
  const std::vector<int> seen = order.to_host();
  CHECK(std::ranges::is_permutation(seen, iota<int>(order.size())));
  CHECK_FALSE(std::is_sorted(seen.begin(), seen.begin() + 32));
  CHECK_FALSE(std::ranges::is_sorted(seen, {}, [](int number) { return number / 32; }));
}

TEST_CASE("a step with host extents is one kernel node with a block for each tile" * cpu_only()) {
  const buffer<int> a(cpu(), 1001);
  const lowered step(tiles(strip::over(a.size()), shared_memory<int[100]>, updates(a), 1, reverse_and_add{}));
  REQUIRE(outline(step.graph) == "kernel");
  const detail::kernel_launch& launch = step.graph.front().launch;
  CHECK(launch.grid.x == 11);
  CHECK(launch.block.x == 32);
  CHECK(launch.shared_bytes == 400);
  CHECK_FALSE(step.explains("opaque"));
}

TEST_CASE("more shared memory than the GPU has is refused" * gpu_only()) {
  const auto work =
      tiles(strip::over(1), shared_memory<char[1 << 20]>, [] WEFT_FN(strip, char (&)[1 << 20]) {});
  CHECK_ERROR(static_cast<void>(compile(gpu(), work)), usage_error, "shared memory");
}

TEST_CASE("tiles reach more than 2^32 elements" * gpu_only() * uninstrumented()) {
  using block = tile_block<tile_shape<16, 256>>;
  const index_t rows = 65'539;
  const index_t columns = 65'541;
  const buffer<unsigned char> a(gpu(), rows * columns);
  const var<index_t> device_rows(gpu(), rows);
  const var<index_t> right(gpu());
  const auto add = [] WEFT_FN(block tile, span<unsigned char> all) {
    tile.each_element([&](block::element at) { all[at.position] += 1 + at.position % 101; });
  };
  compile(gpu(), tiles(block::over(rows, columns), updates(a), add) >>
                     tiles(block::over(device_rows, columns), updates(a), add) >>
                     sum(right, in(a), position,
                         [] WEFT_FN(unsigned char x, index_t i) { return index_t{x == 2 + i % 101 * 2}; }))
      .run();
  CHECK(right.get() == a.size());
}
