// Arrays with axes: shapes, rows, windows and mdspans.
#include "support/lowered.hpp"

#include <weft/algorithms/argmax.hpp>

using namespace weft;
using namespace weft::testing;

namespace {

struct add_to_element {
  static constexpr bool runs_on_cpu = true;
  WEFT_FN void operator()(int& target, int added) const { target += added; }
};

/// A matrix of `columns` whose elements count from 0, after `change(element, row, column)` on each.
template <class Change>
std::vector<int> changed_matrix(int rows, int columns, const Change& change) {
  std::vector<int> all = iota<int>(index_t{rows} * columns);
  for (int& element : all)
    change(element, element / columns, element % columns);
  return all;
}

} // namespace

TEST_CASE("a shape gives a step its extent, its rows and its columns") {
  const device dev = test_device();
  const buffer<int> storage(dev, 37 * 53);
  const buffer<int> totals(dev, 37);
  const auto matrix = storage.shaped(37, 53);
  under_each_setting(
      each(row_position, column_position, out(matrix),
           [] WEFT_FN(int row, int column, int& x) { x = 100 * row + column; }) >>
          sum(by_row(totals), in(matrix)),
      [&](const program& ready) {
        ready.run();
        CHECK(storage.to_host() ==
              tabulate<int>(storage.size(), [](index_t i) { return 100 * (i / 53) + i % 53; }));
        CHECK(totals.to_host() == tabulate<int>(37, [](index_t row) { return 5300 * row + 53 * 52 / 2; }));
      });
}

TEST_CASE("whole arrays arrive as mdspans, with up to four axes") {
  const device dev = test_device();
  const auto source = buffer<int>(dev, iota<int>(index_t{2} * 3 * 4 * 5)).shaped(2, 3, 4, 5);
  const buffer<int> turned(dev, source.max_size());
  const buffer<int> corner(dev, 2);
  const flow work = each(out(turned.shaped(5, 4, 3, 2)), axis_position(0), axis_position(1), axis_position(2),
                         axis_position(3), reads(source),
                         [] WEFT_FN(int& x, int a, int b, int c, int d, shaped_span<const int, 4> from) {
                           x = from(d, c, b, a);
                         }) >>
                    once(reads(source.row(1).window({1, 2, 3}, {2, 2, 1})), writes(corner.shaped(2)),
                         [] WEFT_FN(strided_span<const int, 3> box, shaped_span<int, 1> to) {
                           to(0) = box(1, 1, 0);
                           to(1) = static_cast<int>(box.size());
                         });
  under_each_setting(work, [&](const program& ready) {
    ready.run();
    CHECK(turned.to_host() ==
          tabulate<int>(120, [](index_t i) { return i % 2 * 60 + i / 2 % 3 * 20 + i / 6 % 4 * 5 + i / 24; }));
    CHECK(corner.to_host() == std::vector{60 + 2 * 20 + 3 * 5 + 3, 4});
  });
}

TEST_CASE("a step on a window leaves the rest alone") {
  const device dev = test_device();
  const buffer<int> storage(dev, 30 * 41);
  const var<int> total(dev);
  const var<extremum<int>> largest(dev);
  const auto inner = storage.shaped(30, 41).window({2, 3}, {25, 35});
  const flow work = repeat(3, each(inout(inner), 1000, add_to_element{}) >>
                                  assign(storage[4 * 41 + 3], storage[4 * 41 + 3] + 1)) >>
                    fill(inner.window({0, 0}, {2, 2}), -1) >> sum(total, in(inner.row(24))) >>
                    argmax(largest, in(inner));
  under_each_setting(work, [&](const program& ready) {
    storage.copy_from(iota<int>(storage.size()));
    ready.run();
    CHECK(storage.to_host() == changed_matrix(30, 41, [](int& x, int row, int column) {
            if (row >= 2 && row < 27 && column >= 3 && column < 38)
              x = row < 4 && column < 5 ? -1 : x + 3000 + (row == 4 && column == 3 ? 3 : 0);
          }));
    CHECK(total.get() == 35 * (3000 + 26 * 41 + 20));
    CHECK(largest.get().index == 25 * 35 - 1);
  });
}

TEST_CASE("windows of one array may be arguments of one step if they are apart") {
  const device dev = test_device();
  const buffer<int> storage(dev, 2 * 9 * 7);
  const auto work = [&](const auto& problem) {
    const auto matrix = storage.shaped(2, 9, 7).row(problem);
    return flow(copy(matrix.window({0, 5}, {9, 1}), matrix.window({0, 0}, {9, 1})) >>
                flip(matrix.window({0, 1}, {9, 2}), matrix.window({0, 3}, {9, 2})));
  };
  for (const flow& both : {flow(work(0) >> work(1)), flow(batched(2, work))}) {
    under_each_setting(both, [&](const program& ready) {
      storage.copy_from(iota<int>(storage.size()));
      ready.run();
      CHECK(storage.to_host() == changed_matrix(18, 7, [](int& x, int /*row*/, int column) {
              x += std::array{5, 2, 2, -2, -2, 0, 0}[column];
            }));
    });
  }
  const auto matrix = storage.shaped(18, 7);
  CHECK(refusal(copy(matrix.window({0, 0}, {9, 2}), matrix.window({8, 1}, {9, 2}))) ==
        doctest::Contains("overlap"));
  CHECK(refusal(copy(matrix.row(3), matrix.window({0, 1}, {7, 1}))) == doctest::Contains("overlap"));
}

TEST_CASE("the device or the launch may decide a shape, a row and a window") {
  const device dev = test_device();
  const buffer<int> storage(dev, 60);
  const slot<int> bound(100);
  const param<int> rows;
  const var<int> at(dev);
  const auto matrix = bound.shaped(rows, 10);
  const flow work =
      each(inout(matrix.row(at)), 100, add_to_element{}) >>
      each(inout(matrix.window({at, at}, {rows - at, 8})), matrix.extent(0) * 1000, add_to_element{});
  under_each_setting(work, [&](const program& ready) {
    const auto run = [&](int row_count, int first) {
      storage.copy_from(iota<int>(60));
      at.set(first);
      ready.run(bind(bound, storage), bind(rows, row_count));
    };
    run(6, 2);
    CHECK(storage.to_host() == changed_matrix(6, 10, [](int& x, int row, int column) {
            x += (row == 2 ? 100 : 0) + (row >= 2 && column >= 2 ? 6000 : 0);
          }));
    CHECK_ERROR(run(5, 0), device_error, "a shape does not fit its array");
    CHECK_ERROR(run(6, 6), device_error, "a row leaves axis 0");
    CHECK_ERROR(run(6, -1), device_error, "a row leaves axis 0");
    CHECK_ERROR(run(6, 3), device_error, "a window leaves axis 1");
  });
}

TEST_CASE("an mdspan can be viewed, whatever its strides") {
  const device dev = test_device();
  const buffer<int> source(dev, iota<int>(24));
  const buffer<int> target(dev, 24);
  using extents = cuda::std::dextents<int, 2>;
  const cuda::std::mdspan<const int, cuda::std::extents<int, 4, 6>> by_rows(source.data());
  const cuda::std::mdspan<int, extents, cuda::std::layout_left> by_columns(target.data(), 4, 6);
  const cuda::std::mdspan<int, extents, cuda::std::layout_stride> sparse(
      target.data(), {extents(2, 3), cuda::std::array{12, 2}});
  under_each_setting(copy(view(by_rows), view(by_columns)) >>
                         each(inout(view(sparse)), 100, add_to_element{}),
                     [&](const program& ready) {
                       ready.run();
                       CHECK(target.to_host() == tabulate<int>(24, [](index_t i) {
                               return i % 4 * 6 + i / 4 + (i % 12 < 6 && i % 2 == 0 ? 100 : 0);
                             }));
                     });
}

TEST_CASE("an empty shape or window has no elements") {
  const device dev = test_device();
  const buffer<int> storage(dev, iota<int>(12));
  const flow work = fill(storage.shaped(3, 4).window({3, 4}, {0, 0}), 9) >>
                    fill(storage.shaped(3, 4).window({0, 1}, {3, 0}), 9) >>
                    fill(storage.slice(0, 0).shaped(5, 0).row(4), 9);
  under_each_setting(work, [&](const program& ready) {
    ready.run();
    CHECK(storage.to_host() == iota<int>(12));
  });
}

TEST_CASE("what does not fit a shape is refused") {
  const buffer<int> a(test_device(), 12);
  const buffer<int> b(test_device(), 12);
  CHECK_ERROR(a.shaped(3, 5), usage_error, "shaped(3, 5) does not fit an array of 12");
  CHECK_ERROR(a.shaped(-3, -4), usage_error, "does not fit");
  CHECK_ERROR(a.shaped((index_t{1} << 62) + 3, 4), usage_error, "does not fit");
  CHECK_ERROR(a.shaped(3, 4).row(3), usage_error, "leaves axis 0, which has 3");
  CHECK_ERROR(a.shaped(3, 4).window({0, 2}, {1, 3}), usage_error, "leaves axis 1, which has 4");
  CHECK_ERROR(a.shaped(3, 4).extent(2), usage_error, "has no axis 2");
  CHECK(refusal(copy(a.shaped(3, 4), b.shaped(4, 3))) ==
        doctest::Contains("has the shape 3 x 4, and argument 1 has 4 x 3"));
  CHECK(refusal(copy(a.shaped(3, 4), b.shaped(3, 4, 1))) == doctest::Contains("one shape"));
  CHECK(refusal(each(over(4, 3), inout(a.shaped(3, 4)), 1, add_to_element{})) ==
        doctest::Contains("over(...) has 4 x 3"));
  CHECK(refusal(copy(a.shaped(3, 4).window({0, 0}, {2, 2}), b.slice(0, 5))) ==
        doctest::Contains("equal sizes"));
  CHECK(refusal(each(inout(a.shaped(3, 4)), axis_position(2), add_to_element{})) ==
        doctest::Contains("names no axis"));
}

TEST_CASE("steps on one window fuse" * cpu_only() * with_ptx()) {
  const auto matrix = buffer<int>(cpu(), 500 * 500).shaped(500, 500);
  const auto bump = [&](int first) {
    return each(inout(matrix.window({first, 1}, {400, 400})), 1, add_to_element{});
  };
  CHECK(lowered(bump(1) >> bump(1)).count<detail::parallel_loop>() == 1);
  CHECK(lowered(bump(1) >> bump(2)).count<detail::parallel_loop>() == 2);
}
