#include "support/workflows.hpp"

#include <cmath>
#include <limits>
#include <numeric>
#include <span>

using namespace weft;
using namespace weft::testing;

namespace {

struct best {
  int score;
  index_t place;
};

} // namespace

TEST_CASE("sum, maximum and minimum cover any size, and give their identity for none") {
  const var<std::int64_t> total(test_device());
  const var<int> highest(test_device());
  const var<int> lowest(test_device());
  for (const index_t size : ragged_sizes()) {
    CAPTURE(size);
    const buffer<int> a(test_device(), iota<int>(size, -7));
    under_each_setting(assign(total, 99) >> sum(total, in(a)) >> maximum(highest, in(a)) >>
                           minimum(lowest, in(a)),
                       [&](const program& compiled) {
                         compiled.run();
                         CHECK(total.get() == size * (size - 1) / 2 - 7 * size);
                         CHECK(highest.get() == (size > 0 ? size - 8 : std::numeric_limits<int>::lowest()));
                         CHECK(lowest.get() == (size > 0 ? -7 : std::numeric_limits<int>::max()));
                       });
  }
}

TEST_CASE("reduce combines structs, and may write elements as it goes") {
  const index_t size = 9000;
  const buffer<int> scores(test_device(), size);
  const var<best> winner(test_device());
  const auto better = [] WEFT_FN(best a, best b) {
    return a.score > b.score || (a.score == b.score && a.place < b.place) ? a : b;
  };
  const auto score = [] WEFT_FN(int& kept, index_t i) {
    kept = static_cast<int>(i * 7 % 1000);
    return best{.score = kept, .place = i};
  };
  under_each_setting(
      repeat(2, reduce(winner, better, best{.score = -1, .place = 0}, out(scores), position, score)),
      [&](const program& compiled) {
        compiled.run();
        CHECK(winner.get().score == 999);
        CHECK(winner.get().place == 857);
        CHECK(scores.to_host() == tabulate<int>(size, [](index_t i) { return i * 7 % 1000; }));
      });
}

TEST_CASE("a loop whose only barrier is a reduction's sees each pass's total") {
  const index_t size = 6000;
  const int passes = unless_instrumented(50, 10);
  const buffer<std::uint32_t> a(test_device(), size);
  const var<std::uint32_t> total(test_device());
  const auto mix = [] WEFT_FN(std::uint32_t& x, std::uint32_t last) { return x = x * 3 + last; };

  std::vector<std::uint32_t> expected = iota<std::uint32_t>(size);
  std::uint32_t last = 1;
  for (int pass = 0; pass < passes; ++pass) {
    std::uint32_t next = 0;
    for (std::uint32_t& x : expected)
      next += x = x * 3 + last;
    last = next;
  }
  under_each_setting(assign(total, 1U) >>
                         repeat(passes, reduce(total, cuda::std::plus<>{}, 0, inout(a), total, mix)),
                     [&](const program& compiled) {
                       a.copy_from(iota<std::uint32_t>(size));
                       compiled.run();
                       CHECK(total.get() == last);
                       CHECK(a.to_host() == expected);
                     });
}

TEST_CASE("a window that slides sees what the pass before it wrote") {
  const index_t width = 20'000;
  const index_t stride = 700;
  const int passes = 6;
  const buffer<unsigned> all(test_device(), 2 * width);
  const var<unsigned> total(test_device());
  const var<int> pass(test_device());
  std::vector<unsigned> expected(2 * width, 1);
  for (index_t first = 0; first < passes * stride; first += stride) {
    const auto part = std::span(expected).subspan(first, width);
    const unsigned added = std::accumulate(part.begin(), part.end(), 0U);
    for (unsigned& element : part)
      element = 3 * element + added;
  }
  const auto window = all.slice(pass * stride, width);
  const auto slide =
      sum(total, over(width), in(window)) >>
      each(over(width), inout(window), total, [] WEFT_FN(unsigned& x, unsigned y) { x = 3 * x + y; });
  under_each_setting(fill(all, 1U) >> repeat(passes, slide).counting(pass), [&](const program& compiled) {
    compiled.run();
    CHECK(all.to_host() == expected);
  });
}

TEST_CASE("a floating-point sum has the same bits on every launch, and maximum keeps a NaN") {
  const index_t size = ragged_sizes().back();
  std::vector<float> values =
      tabulate<float>(size, [](index_t i) { return std::sin(static_cast<double>(i)) * 1000; });
  const buffer<float> a(test_device(), size);
  const var<float> total(test_device());
  const var<float> highest(test_device());
  under_each_setting(sum(total, in(a)) >> maximum(highest, in(a)), [&](const program& compiled) {
    values[size / 3] = 2000;
    a.copy_from(values);
    compiled.run();
    const float first = total.get();
    CHECK(highest.get() == 2000);
    for (int launch = 0; launch < 5; ++launch) {
      compiled.run();
      CHECK(total.get() == first);
    }
    values[size / 3] = std::numeric_limits<float>::quiet_NaN();
    a.copy_from(values);
    compiled.run();
    CHECK(std::isnan(highest.get()));
  });
}
