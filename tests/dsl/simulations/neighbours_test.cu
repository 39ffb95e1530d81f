// Stencils, against sums that are worked out element by element.
#include "support/workflows.hpp"

#include <algorithm>
#include <array>

using namespace weft;
using namespace weft::testing;

namespace {

constexpr std::array rules{boundary_rule::zero, boundary_rule::clamp, boundary_rule::periodic};

/// Every neighbour has a weight of its own, so that no two can be mistaken for each other.
WEFT_FN unsigned weight_of(int x, int y, int z) { return static_cast<unsigned>(1000 + 49 * x + 7 * y + z); }

template <int Reach>
struct weighted_sum {
  static constexpr bool runs_on_cpu = true;

  template <int Rank>
  WEFT_FN void operator()(unsigned& total, const neighbourhood<unsigned, Rank>& at) const {
    total = 0;
    for (int z = -Reach; z <= Reach; ++z) {
      if constexpr (Rank == 1) {
        total += weight_of(0, 0, z) * at(z);
      } else {
        for (int y = -Reach; y <= Reach; ++y) {
          if constexpr (Rank == 2)
            total += weight_of(0, y, z) * at(y, z);
          else
            for (int x = -Reach; x <= Reach; ++x)
              total += weight_of(x, y, z) * at(x, y, z);
        }
      }
    }
  }
};

using sides = std::array<int, 3>;

/// The index that stands for `index`, or -1 for none.
int by_rule(int index, int size, boundary_rule rule) {
  if (rule == boundary_rule::periodic)
    return (index % size + size) % size;
  const int nearest = std::clamp(index, 0, size - 1);
  return rule == boundary_rule::clamp || nearest == index ? nearest : -1;
}

std::vector<unsigned> weighted_on_host(const std::vector<unsigned>& from, sides size, sides reach,
                                       boundary_rule rule) {
  return tabulate<unsigned>(std::ssize(from), [&](index_t position) {
    const auto i = static_cast<int>(position);
    unsigned total = 0;
    for (int x = -reach[0]; x <= reach[0]; ++x)
      for (int y = -reach[1]; y <= reach[1]; ++y)
        for (int z = -reach[2]; z <= reach[2]; ++z) {
          const sides at{by_rule(i / size[2] / size[1] + x, size[0], rule),
                         by_rule(i / size[2] % size[1] + y, size[1], rule),
                         by_rule(i % size[2] + z, size[2], rule)};
          total += std::ranges::min(at) < 0
                       ? 0
                       : weight_of(x, y, z) * from[(at[0] * size[1] + at[1]) * size[2] + at[2]];
        }
    return total;
  });
}

/// Three passes with a flip. The grid has the last of `size` as its extents, and `shape` makes it of an
/// array.
template <int Reach, class Shape>
void check_stencil(sides size, sides reach, const Shape& shape) {
  const std::vector<unsigned> start = iota<unsigned>(index_t{size[0]} * size[1] * size[2], 1);
  const buffer<unsigned> now(test_device(), start.size());
  const buffer<unsigned> next(test_device(), start.size());
  for (const boundary_rule rule : rules) {
    INFO(size[0], " x ", size[1], " x ", size[2], " under rule ", static_cast<int>(rule));
    std::vector<unsigned> expected = start;
    for (int pass = 0; pass < 3; ++pass)
      expected = weighted_on_host(expected, size, reach, rule);
    under_each_setting(
        repeat(3, each(out(shape(next)), neighbours<Reach>(shape(now), rule), weighted_sum<Reach>{}) >>
                      flip(now, next)),
        [&](const program& ready) {
          now.copy_from(start);
          ready.run();
          CHECK(now.to_host() == expected);
        });
  }
}

struct flow_cell {
  float density;
  short kind;
  double speeds[5];
};

} // namespace

TEST_CASE("neighbours follow their rule on one axis, also if it is shorter than the reach") {
  for (const int size : {1, 2, 777})
    check_stencil<3>({1, 1, size}, {0, 0, 3}, [](const array_ref<unsigned>& all) { return all; });
}

TEST_CASE("neighbours follow their rule on two and three axes") {
  check_stencil<2>({1, 23, 31}, {0, 2, 2}, [](const array_ref<unsigned>& all) { return all.shaped(23, 31); });
  check_stencil<1>({5, 1, 67}, {1, 1, 1},
                   [](const array_ref<unsigned>& all) { return all.shaped(5, 1, 67); });
}

TEST_CASE("a window has edges of its own") {
  const std::vector<unsigned> start = iota<unsigned>(100);
  const auto inner = buffer<unsigned>(test_device(), start).shaped(10, 10).window({2, 3}, {4, 5});
  const buffer<unsigned> totals(test_device(), 20);
  const auto cut = tabulate<unsigned>(20, [](index_t i) { return (2 + i / 5) * 10 + 3 + i % 5; });
  for (const boundary_rule rule : rules) {
    compile(test_device(), each(out(totals), neighbours<1>(inner, rule), weighted_sum<1>{})).run();
    CHECK(totals.to_host() == weighted_on_host(cut, {1, 4, 5}, {0, 1, 1}, rule));
  }
}

TEST_CASE("neighbours may be structs, and arguments of a reduction") {
  const device dev = test_device();
  std::vector<flow_cell> cells(12);
  for (int number = 0; flow_cell& cell : cells)
    cell.speeds[4] = ++number;
  const auto grid = buffer<flow_cell>(dev, cells).shaped(3, 4);
  const buffer<double> totals(dev, 4);
  const auto above = [] WEFT_FN(neighbourhood<flow_cell, 2> at) {
    return at(-1, 0).speeds[4] * static_cast<double>(at.index(0) + at.extent(1));
  };
  under_each_setting(sum(by_column(totals), neighbours<1>(grid, boundary_rule::zero), above),
                     [&](const program& ready) {
                       ready.run();
                       CHECK(totals.to_host() == std::vector<double>{5 + 30, 10 + 36, 15 + 42, 20 + 48});
                     });
}

TEST_CASE("each problem of a batch has a grid of its own") {
  const device dev = test_device();
  const std::vector<unsigned> start = iota<unsigned>(index_t{9} * 42);
  const buffer<unsigned> all(dev, start);
  const flow work = batched(9, [&](const var<index_t>& problem) {
    const auto own = all.shaped(9, 6, 7).row(problem);
    const auto next = buffer<unsigned>(dev, 42).shaped(6, 7);
    return repeat(2, each(out(next), neighbours<1>(own, boundary_rule::periodic), weighted_sum<1>{}) >>
                         copy(next, own));
  });
  const auto pass = [](const std::vector<unsigned>& from) {
    return weighted_on_host(from, {9, 6, 7}, {0, 1, 1}, boundary_rule::periodic);
  };
  under_each_setting(work, [&](const program& ready) {
    all.copy_from(start);
    ready.run();
    CHECK(all.to_host() == pass(pass(start)));
  });
}

TEST_CASE("a stencil cannot write the grid that it reads") {
  const buffer<unsigned> line(test_device(), 9);
  CHECK(refusal(each(out(line), neighbours<1>(line, boundary_rule::zero), weighted_sum<1>{})) ==
        doctest::Contains("write to another array"));
}

TEST_CASE("on the CPU, a read past the reach is an error that names the step" * cpu_only()) {
  const buffer<unsigned> from(cpu(), 90);
  const buffer<unsigned> to(cpu(), 90);
  under_each_setting(
      repeat(2, each(out(to), neighbours<1>(from, boundary_rule::clamp), weighted_sum<2>{}).named("blur")),
      [](const program& ready) {
        CHECK_ERROR(ready.run(), device_error, "each \"blur\"");
        CHECK_ERROR(ready.run(), device_error, "read past the reach of argument 2");
      });
}
