#include "support/increment.hpp"
#include "support/workflows.hpp"

#include <cuda/atomic>

using namespace weft;
using namespace weft::testing;

namespace {

struct particle {
  double place[3];
  double speed[3];
};

} // namespace

TEST_CASE("each covers every element, at any size and alignment") {
  const auto add = [] WEFT_FN(float x, std::uint8_t y, index_t i, float& z) {
    z = x + static_cast<float>(y + i % 3);
  };
  for (const index_t size : ragged_sizes()) {
    for (const index_t offset : {0, 1}) {
      CAPTURE(size);
      const buffer<float> a(test_device(), iota<float>(size + offset, -offset));
      const buffer<std::uint8_t> b(test_device(), iota<std::uint8_t>(size));
      const buffer<float> c(test_device(), size + 1);
      const auto expected =
          tabulate<float>(size + 1, [&](index_t i) { return i < size ? i + i % 256 + i % 3 : -1; });
      under_each_setting(fill(c, -1) >>
                             each(in(a.slice(offset, size)), in(b), position, out(c.slice(0, size)), add),
                         [&](const program& compiled) {
                           compiled.run();
                           CHECK(c.to_host() == expected);
                         });
    }
  }
}

TEST_CASE("an out element left unwritten keeps its value") {
  const index_t size = ragged_sizes().back();
  const buffer<int> a(test_device(), size);
  const auto mark_even = [] WEFT_FN(int& x, index_t i) {
    if (i % 2 == 0)
      x = -1;
  };
  under_each_setting(each(out(a), position, mark_even), [&](const program& compiled) {
    a.copy_from(iota<int>(size));
    compiled.run();
    CHECK(a.to_host() == tabulate<int>(size, [](index_t i) { return i % 2 == 0 ? -1 : i; }));
  });
}

TEST_CASE("gathers, scatters and overlapping views see all that earlier steps wrote") {
  const index_t size = 3001;
  const buffer<int> a(test_device(), size);
  const buffer<int> b(test_device(), size);
  const auto reverse = [] WEFT_FN(int& to, index_t i, span<const int> from) {
    to = from[from.size() - 1 - i];
  };
  const auto rotate = [] WEFT_FN(int from, index_t i, span<int> to) { to[(i + 1000) % to.size()] = from; };
  const auto work = each(out(b), position, reads(a), reverse) >> each(in(b), position, writes(a), rotate) >>
                    copy(a.slice(1, size - 1), view(b.data(), size - 1)) >> copy(b, a);

  std::vector<int> expected = iota<int>(size);
  for (int pass = 0; pass < 3; ++pass) {
    const std::vector<int> reversed(expected.rbegin(), expected.rend());
    expected = tabulate<int>(
        size, [&](index_t i) { return reversed[i + 1 < size ? (i + 1 + size - 1000) % size : i]; });
  }
  under_each_setting(repeat(3, work), [&](const program& compiled) {
    a.copy_from(iota<int>(size));
    compiled.run();
    CHECK(a.to_host() == expected);
  });
}

TEST_CASE("atomics work on arrays and on vars, which other steps then read") {
  const buffer<int> bins(test_device(), 7);
  const var<int> calls(test_device());
  const var<int> seen(test_device());
  const auto count = [] WEFT_FN(index_t i, span<int> all, int& total) {
    cuda::atomic_ref<int, cuda::thread_scope_device>(all[i % 7]).fetch_add(1);
    cuda::atomic_ref<int, cuda::thread_scope_device>(total).fetch_add(1);
  };
  const auto pass = assign(calls, 5) >> each(over(7000), position, updates(bins), updates(calls), count) >>
                    assign(seen, seen + calls);
  under_each_setting(fill(bins, 0) >> assign(seen, 0) >> repeat(4, pass), [&](const program& compiled) {
    compiled.run();
    CHECK(bins.to_host() == std::vector<int>(7, 4000));
    CHECK(seen.get() == 4 * 7005);
  });
}

TEST_CASE("over(rows, columns) gives rows and columns, from host or device counts") {
  const buffer<int> grid(test_device(), 37 * 50);
  const var<index_t> rows(test_device(), 37);
  const auto label = [] WEFT_FN(int& cell, index_t row, index_t column) {
    cell += static_cast<int>(row * 1000 + column);
  };
  under_each_setting(fill(grid, 0) >> each(over(37, 50), inout(grid), row_position, column_position, label) >>
                         each(over(rows, 50), inout(grid), row_position, column_position, label),
                     [&](const program& compiled) {
                       compiled.run();
                       CHECK(grid.to_host() == tabulate<int>(grid.size(), [](index_t i) {
                               return 2 * (i / 50 * 1000 + i % 50);
                             }));
                     });
}

TEST_CASE("a scalar argument has the value from before the step, even if the step overwrites it") {
  const buffer<int> a(test_device(), 4000);
  const auto subtract = [] WEFT_FN(int& x, int first) { x -= first; };
  under_each_setting(repeat(2, each(inout(a), a[5], subtract) >> each(inout(a), increment{})),
                     [&](const program& compiled) {
                       a.copy_from(iota<int>(4000));
                       compiled.run();
                       CHECK(a.to_host() == iota<int>(4000, -4));
                     });
}

TEST_CASE("a step that captures a raw pointer is ordered as if it had declared it") {
  const int size = 3000;
  const buffer<int> a(test_device(), size);
  const buffer<int> b(test_device(), size);
  const int* const raw = a.data();
  const auto mirror = [=] WEFT_FN(int& to, index_t i) { to = raw[size - 1 - i]; };
  under_each_setting(repeat(2, each(inout(a), increment{}) >> each(out(b), position, mirror)),
                     [&](const program& compiled) {
                       a.copy_from(iota<int>(size));
                       compiled.run();
                       CHECK(b.to_host() == tabulate<int>(size, [&](index_t i) { return size + 1 - i; }));
                     });
}

TEST_CASE("large elements and one view as both input and output work") {
  const buffer<particle> all(test_device(), 700);
  const auto push = [] WEFT_FN(const particle& before, particle& after) {
    after.speed[2] = before.speed[2] + 1;
    after.place[0] += before.speed[2];
  };
  under_each_setting(fill(all, particle{}) >> repeat(4, each(in(all), out(all), push).opaque()),
                     [&](const program& compiled) {
                       compiled.run();
                       CHECK(all.to_host().back().place[0] == 6);
                     });
}

TEST_CASE("a __device__ lambda runs on the GPU, and is refused by name on the CPU") {
  const buffer<double> a(test_device(), {1.0, 2.0});
  const var<double> total(test_device());
  const auto half = [] __device__(double x) { return x / 2; };
  const auto work = sum(total, in(a), half).named("halves") >> assign(total, call<double>(half, total));
  if (on_gpu()) {
    compile(test_device(), work).run();
    CHECK(total.get() == 0.75);
  } else {
    CHECK_ERROR(static_cast<void>(compile(cpu(), work)), usage_error, "reduce \"halves\"");
  }
}
