// Reductions into an element, by row, by column and by segment.
#include "support/add_amount.hpp"
#include "support/assembly.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

using namespace weft;
using namespace weft::testing;

namespace {

int entry_at(index_t i) { return static_cast<int>(i * 7919 % 201) - 100; }

struct weigh {
  static constexpr bool runs_on_cpu = true;
  WEFT_FN index_t operator()(int entry, index_t row, index_t column) const {
    return entry * (row + 1) + column;
  }
};

std::vector<int> offsets_of(const std::vector<index_t>& lengths, int first = 0) {
  std::vector<int> offsets{first};
  for (const index_t length : lengths)
    offsets.push_back(offsets.back() + static_cast<int>(length));
  return offsets;
}

std::vector<index_t> totals_between(const std::vector<int>& offsets) {
  return tabulate<index_t>(std::ssize(offsets) - 1, [&](index_t segment) {
    index_t total = 0;
    for (index_t i = offsets[segment]; i < offsets[segment + 1]; ++i)
      total += entry_at(i);
    return total;
  });
}

void check_segments(const std::vector<int>& offsets, index_t spare = 0) {
  const device dev = test_device();
  const buffer<int> entries(dev, tabulate<int>(offsets.back() + spare, entry_at));
  const buffer<int> starts(dev, offsets);
  const buffer<index_t> totals(dev, offsets.size() - 1);
  const std::vector<index_t> expected = totals_between(offsets);
  const flow work = repeat(2, fill(totals, 77) >> sum(by_segment(totals, starts), in(entries)));
  for (const compile_options& options :
       {compile_options{.shuffle_seed = 3}, compile_options::unoptimised()}) {
    compile(dev, work, options).run();
    CHECK(totals.to_host() == expected);
  }
}

struct interval {
  double low;
  double high;
  char marks[9];
};

} // namespace

TEST_CASE("a reduction sets an element") {
  const device dev = test_device();
  const buffer<int> entries(dev, tabulate<int>(5003, entry_at));
  const buffer<index_t> results(dev, 6);
  const var<int> j(dev);
  const std::vector<index_t> total = totals_between({0, 5003});
  const flow work =
      fill(results, 0) >> maximum(results[0], in(entries)) >> minimum(results[1], in(entries)) >>
      repeat(3, sum(results[j + 2], in(entries), j, [] WEFT_FN(int entry, int pass) { return entry + pass; }))
          .counting(j) >>
      sum(results[5], in(results.slice(0, 2)), [] WEFT_FN(index_t extreme) { return extreme * extreme; });
  under_each_setting(work, [&](const program& ready) {
    ready.run();
    CHECK(results.to_host() ==
          std::vector<index_t>{100, -100, total[0], total[0] + 5003, total[0] + 10006, 20'000});
  });
  j.set(6);
  CHECK_ERROR(compile(dev, sum(results[j], in(entries))).run(), device_error, "index 6 is outside");
}

TEST_CASE("sums into elements share one loop" * cpu_only() * with_ptx()) {
  const buffer<float> entries(cpu(), 5000);
  const buffer<float> results(cpu(), 3);
  const lowered plan(sum(results[0], in(entries)) >> maximum(results[1], in(entries)) >>
                     minimum(results[2], in(entries)));
  CHECK(plan.count<detail::parallel_loop>() == 1);
}

TEST_CASE("rows and columns of any shape are reduced") {
  const device dev = test_device();
  for (const auto& [rows, columns] : std::vector<std::pair<index_t, index_t>>{
           {0, 5}, {5, 0}, {1, 1}, {7, 31}, {130, 67}, {3, 2100}, {unless_racechecked(70'001, 2001), 2}}) {
    INFO(rows, " x ", columns);
    const buffer<int> entries(dev, tabulate<int>(rows * columns, entry_at));
    const buffer<index_t> of_rows(dev, rows);
    const buffer<index_t> of_columns(dev, columns);
    std::vector<index_t> row_sums(rows);
    std::vector<index_t> column_sums(columns);
    for (index_t i = 0; i < rows * columns; ++i) {
      row_sums[i / columns] += weigh{}(entry_at(i), i / columns, i % columns);
      column_sums[i % columns] += weigh{}(entry_at(i), i / columns, i % columns);
    }
    const auto both = [&](const auto& height, const auto& width) {
      return repeat(2, fill(of_rows, 9) >> fill(of_columns, 9) >>
                           sum(by_row(of_rows.slice(0, height)), over(height, width), in(entries),
                               row_position, column_position, weigh{}) >>
                           sum(by_column(of_columns.slice(0, width)), over(height, width), in(entries),
                               row_position, column_position, weigh{}));
    };
    for (const flow& work :
         {flow(both(rows, columns)), flow(both(var<index_t>(dev, rows), var<index_t>(dev, columns)))}) {
      under_each_setting(work, [&](const program& ready) {
        ready.run();
        CHECK(of_rows.to_host() == row_sums);
        CHECK(of_columns.to_host() == column_sums);
      });
    }
  }
}

TEST_CASE("the step after a reduction by row or column sees each total, and its own results are seen") {
  const device dev = test_device();
  for (const index_t side : {64, 150, 300}) {
    INFO("side: ", side);
    const buffer<int> entries(dev, tabulate<int>(side * side, entry_at));
    const buffer<index_t> of_rows(dev, side);
    const buffer<index_t> factors(dev, side);
    const var<index_t> total(dev);
    const auto scaled = [] WEFT_FN(int entry, index_t other, span<const index_t> by) {
      return entry * by[other];
    };
    const auto shorten = [] WEFT_FN(index_t & found) { return found %= 1000; };
    const flow pass =
        sum(by_row(of_rows), over(side, side), in(entries), column_position, reads(factors), scaled) >>
        sum(total, inout(of_rows), shorten) >>
        sum(by_column(factors), over(side, side), in(entries), row_position, reads(of_rows), scaled) >>
        sum(total, inout(factors), shorten) >>
        each(inout(factors), total, [] WEFT_FN(index_t & factor, index_t all) { factor += all; });
    std::vector<index_t> expected(side, 1);
    for (int turn = 0; turn < 3; ++turn) {
      for (const bool by_rows : {true, false})
        expected = tabulate<index_t>(side, [&](index_t line) {
          index_t found = 0;
          for (index_t other = 0; other < side; ++other)
            found += entry_at(by_rows ? line * side + other : other * side + line) * expected[other];
          return found % 1000;
        });
      const index_t all = std::accumulate(expected.begin(), expected.end(), index_t{0});
      for (index_t& one : expected)
        one += all;
    }
    under_each_setting(fill(factors, 1) >> repeat(3, pass), [&](const program& ready) {
      ready.run();
      CHECK(factors.to_host() == expected);
    });
  }
}

TEST_CASE("a grouped reduction's function may write its elements, and read its target") {
  const device dev = test_device();
  const buffer<int> matrix(dev, 4 * 4);
  const buffer<int> vector(dev, 4);
  const flow work =
      fill(matrix, 0) >> fill(vector, 1) >>
      repeat(2, sum(by_row(vector), over(4, 4), inout(matrix), position, column_position, reads(vector),
                    [] WEFT_FN(int& entry, int i, int column, span<const int> x) {
                      entry = i;
                      return entry * x[column];
                    }));
  under_each_setting(work, [&](const program& ready) {
    ready.run();
    CHECK(matrix.to_host() == iota<int>(16));
    CHECK(vector.to_host() == std::vector{260, 740, 1220, 1700});
  });
}

TEST_CASE("segments may be empty, short or long") {
  check_segments({0});
  check_segments({0, 0, 0});
  check_segments({0, 1});
  check_segments(offsets_of(std::vector<index_t>(3000, 1)));
  check_segments(offsets_of({256, 256, 8, 248, 1, 255, 257, 0, 0, 7}));
  check_segments(offsets_of({0, 0, 300, 0}, 1000), 999);
  check_segments(offsets_of({40'000, 3}, 5));
  std::vector<index_t> mostly_empty(20'000);
  mostly_empty[1] = mostly_empty[9999] = mostly_empty[19'998] = 5;
  check_segments(offsets_of(mostly_empty));
  check_segments(offsets_of({3, unless_instrumented(1'100'000, 50'000), 0, 17'000, 2}));
  std::minstd_rand random(
      4); // NOLINT(bugprone-random-generator-seed, cert-msc32-c, cert-msc51-cpp): it has to repeat.
  check_segments(offsets_of(
      tabulate<index_t>(2000, [&](index_t) { return random() % (std::uint64_t{1} << random() % 9); })));
}

TEST_CASE("grouped results have the same bits in every form") {
  const device dev = test_device();
  const std::vector<int> offsets = offsets_of(tabulate<index_t>(300, [](index_t i) { return i * i % 700; }));
  const buffer<float> terms(dev, tabulate<float>(offsets.back(), [](index_t i) {
                              return 1 / (1.0 + static_cast<double>(i % 977));
                            }));
  const buffer<int> starts(dev, offsets);
  const buffer<float> results(dev, 300 + 40 + 900);
  const flow work = repeat(1, sum(by_segment(results.slice(0, 300), starts), in(terms)) >>
                                  sum(by_row(results.slice(300, 40)), over(40, 900), in(terms)) >>
                                  sum(by_column(results.slice(340, 900)), over(40, 900), in(terms)));
  compile(dev, work).run();
  const std::vector<float> first = results.to_host();
  under_each_setting(work, [&](const program& ready) {
    ready.run();
    CHECK(results.to_host() == first);
  });
}

TEST_CASE("a long floating-point group adds up about as exactly as a whole sum" * uninstrumented()) {
  const device dev = test_device();
  constexpr int size = 3'000'000;
  const buffer<float> results(dev, 2);
  const auto tenth = [] WEFT_FN() { return 0.1F; };
  compile(dev, sum(by_segment(results.slice(0, 1), buffer<int>(dev, {0, size})), over(size), tenth) >>
                   sum(by_column(results.slice(1, 1)), over(size, 1), tenth))
      .run();
  for (const float total : results.to_host())
    CHECK(total == doctest::Approx(static_cast<double>(size) / 10).epsilon(1e-5));
}

TEST_CASE("groups take any operator, and an empty one gives its identity") {
  const device dev = test_device();
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const buffer<double> numbers(dev, {4, -2, 9, std::nan(""), 1, 6});
  const buffer<double> largest(dev, 4);
  const buffer<unsigned char> starts(dev, {0, 3, 3, 5, 6});
  const buffer<interval> ranges(dev, 2);
  const double margin = 0.5;
  const double unused = 0;
  const auto join = [unused] WEFT_FN(const interval& left, const interval& right) {
    return interval{
        .low = fmin(left.low, right.low) + unused, .high = fmax(left.high, right.high), .marks = {}};
  };
  const auto widen = [margin] WEFT_FN(double x) {
    return interval{.low = x - margin, .high = x + margin, .marks = {}};
  };
  const interval none{.low = infinity, .high = -infinity, .marks = {}};
  const flow work =
      maximum(by_segment(largest, starts), in(numbers)) >>
      reduce(by_segment(ranges.slice(0, 1), starts.slice(0, 2)), join, none, in(numbers), widen) >>
      reduce(by_row(ranges.slice(1, 1)), join, none, over(1, 2), in(numbers.slice(4, 2)), widen);
  under_each_setting(work, [&](const program& ready) {
    ready.run();
    const std::vector<double> found = largest.to_host();
    CHECK(found[0] == 9);
    CHECK(found[1] == -infinity);
    CHECK(std::isnan(found[2]));
    CHECK(found[3] == 6);
    const std::vector<interval> spans = ranges.to_host();
    CHECK(std::vector{spans[0].low, spans[0].high, spans[1].low, spans[1].high} ==
          std::vector{-2.5, 9.5, 0.5, 6.5});
  });
}

TEST_CASE("segments may be sized by the device or the launch") {
  const device dev = test_device();
  const std::vector<int> offsets = offsets_of(tabulate<index_t>(500, [](index_t i) { return i % 90; }));
  const buffer<int> entries(dev, tabulate<int>(offsets.back(), entry_at));
  const buffer<int> starts(dev, offsets);
  const buffer<index_t> totals(dev, 500);
  const slot<const int> source(100'000);
  const param<int> count;
  under_each_setting(fill(totals, 0) >>
                         sum(by_segment(totals.slice(0, count), starts.slice(0, count + 1)), in(source)),
                     [&](const program& ready) {
                       for (const int segments : {500, 0, 41}) {
                         ready.run(bind(count, segments), bind(source, entries.slice(0, offsets[segments])));
                         std::vector<index_t> expected = totals_between(offsets);
                         std::fill(expected.begin() + segments, expected.end(), 0);
                         CHECK(totals.to_host() == expected);
                       }
                     });
}

TEST_CASE("bad offsets are an error, and leave the target as it was") {
  const device dev = test_device();
  const buffer<int> entries(dev, 3000);
  const buffer<int> totals(dev, {7, 7, 7});
  const buffer<index_t> starts(dev, 4);
  under_each_setting(sum(by_segment(totals, starts), in(entries)), [&](const program& ready) {
    constexpr index_t huge = std::numeric_limits<index_t>::max();
    for (const std::vector<index_t>& bad : std::vector<std::vector<index_t>>{{0, 2000, 1000, 3000},
                                                                             {-1, 0, 5, 9},
                                                                             {0, 5, 9, 3001},
                                                                             {huge, 0, -huge, 3000},
                                                                             {0, huge, -huge, 3000}}) {
      starts.copy_from(bad);
      CHECK_ERROR(ready.run(), device_error, "its offsets do not fit");
      CHECK(totals.to_host() == std::vector{7, 7, 7});
    }
  });
}

TEST_CASE("a grouped reduction that fails leaves its target as it was") {
  const device dev = test_device();
  const buffer<int> totals(dev, {7, 7});
  const buffer<int> starts(dev, {0, 1, 4});
  const auto refuses = [] WEFT_FN(index_t i, failure fail) {
    if (i == 3)
      fail();
    return 1;
  };
  const auto too_large = [] WEFT_FN(index_t i) { return i << 40; };
  const auto check_fails = [&](const flow& work, const char* words) {
    under_each_setting(work, [&](const program& ready) {
      CHECK_ERROR(ready.run(), device_error, words);
      CHECK(totals.to_host() == std::vector{7, 7});
    });
  };
  check_fails(sum(by_row(totals), over(2, 2), position, may_fail("the fourth"), refuses), "the fourth");
  check_fails(sum(by_segment(totals, starts), over(4), position, may_fail("the fourth"), refuses),
              "the fourth");
  check_fails(sum(totals[0], over(4), position, may_fail("the fourth"), refuses), "the fourth");
  check_fails(sum(by_row(totals), over(2, 2), position, too_large), "does not fit");
  check_fails(sum(by_row(totals), over(var<int>(dev, 1), 2), position, may_fail(""), refuses),
              "one element for each row");
}

TEST_CASE("a target that does not suit the groups is refused") {
  const device dev = test_device();
  const buffer<int> entries(dev, 12);
  const buffer<int> three(dev, 3);
  const buffer<int> four(dev, 4);
  CHECK(refusal(sum(by_row(three), in(entries))) == doctest::Contains("need over(rows, columns)"));
  CHECK(refusal(sum(by_column(three), over(3, 4), in(entries))) ==
        doctest::Contains("one element for each column"));
  CHECK(refusal(sum(by_segment(four, three), in(entries))) == doctest::Contains("one more offset"));
  CHECK(refusal(sum(by_segment(four.slice(0, 3), four), in(entries))) ==
        doctest::Contains("holds its offsets"));
}

TEST_CASE("parallel branches have scratch of their own") {
  const device dev = test_device();
  const buffer<int> ones(dev, std::vector<int>(6000, 1));
  const buffer<int> first(dev, 3);
  const buffer<int> second(dev, 2);
  under_each_setting(
      parallel(sum(by_row(first), over(3, 2000), in(ones)), sum(by_row(second), over(2, 3000), in(ones))),
      [&](const program& ready) {
        ready.run();
        CHECK(first.to_host() == std::vector{2000, 2000, 2000});
        CHECK(second.to_host() == std::vector{3000, 3000});
      });
}

TEST_CASE("grouped reductions stay resident, and fuse with the step after them" * cpu_only() * with_ptx()) {
  const buffer<int> entries(cpu(), 512 * 512);
  const buffer<int> totals(cpu(), 512);
  const buffer<int> starts(cpu(), 513);
  const auto next = each(inout(totals), 1, add_amount{});
  for (const flow& step : {flow(sum(by_row(totals), over(512, 512), in(entries))),
                           flow(sum(by_column(totals), over(512, 512), in(entries))),
                           flow(sum(by_segment(totals, starts), in(entries)))}) {
    const flow work = repeat(50, step >> next);
    const lowered made(work);
    CHECK(made.explains("is resident in a grid"));
    // Where a warp has a whole line, it goes on to that element of the next step.
    CHECK((made.explains("  fused with reduce") || made.count<detail::sync_node>() == 0));
    for (const int architecture : {75, 90})
      for (const std::string& report : assemble_all(work, {}, architecture))
        CHECK(report.find(" 0 bytes spill stores") != std::string::npos);
  }
}
