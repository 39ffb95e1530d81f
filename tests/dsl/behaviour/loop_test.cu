#include "support/add_amount.hpp"
#include "support/workflows.hpp"

#include <algorithm>

using namespace weft;
using namespace weft::testing;

TEST_CASE("loop_while tests first, do_while last, and up_to bounds both") {
  const buffer<int> a(test_device(), 3000);
  const buffer<int> b(test_device(), 3000);
  const var<int> goal(test_device());
  const var<int> limit(test_device());
  const var<std::int16_t> passes(test_device());
  const auto work =
      fill(a, 0) >> fill(b, 0) >>
      loop_while(a[2999] < goal, each(inout(a), 1, add_amount{})).up_to(limit).counting(passes) >>
      do_while(each(inout(b), 1, add_amount{}), b[0] < goal).up_to(limit);
  under_each_setting(work, [&](const program& compiled) {
    for (const auto& [wanted, most] :
         {std::pair{0, 9}, std::pair{1, 9}, std::pair{37, 99}, std::pair{37, 5}, std::pair{3, 0}}) {
      goal.set(wanted);
      limit.set(most);
      compiled.run();
      CHECK(passes.get() == std::min(wanted, most));
      CHECK(a.to_host() == std::vector<int>(3000, std::min(wanted, most)));
      CHECK(b.to_host() == std::vector<int>(3000, std::min(std::max(wanted, 1), most)));
    }
  });
}

TEST_CASE("repeat reads its count once, and counting gives the pass number") {
  const var<index_t> count(test_device());
  const var<int> pass(test_device());
  const buffer<int> history(test_device(), 6);
  const auto work = fill(history, -1) >>
                    repeat(count, assign(history[pass], pass * 10) >> assign(count, 100)).counting(pass);
  under_each_setting(work, [&](const program& compiled) {
    count.set(4);
    compiled.run();
    CHECK(history.to_host() == std::vector{0, 10, 20, 30, -1, -1});
    CHECK(pass.get() == 4);
    count.set(-2);
    compiled.run();
    CHECK(pass.get() == 0);
  });
}

TEST_CASE("an inner loop starts afresh each time, and the report counts all its passes") {
  const buffer<int> a(test_device(), 2500);
  const var<int> outer(test_device());
  const var<int> inner(test_device());
  const auto body =
      when(inner % 2 == 0, each(inout(a), 1, add_amount{})).otherwise(each(inout(a), 100, add_amount{}));
  const auto work =
      fill(a, 0) >> repeat(3, loop_while(inner < outer + 3, body).counting(inner).named("inner"))
                        .counting(outer)
                        .named("outer");
  under_each_setting(work, [&](const program& compiled) {
    for (int launch = 0; launch < 2; ++launch) {
      const run_report report = compiled.run();
      CHECK(a.to_host() == std::vector<int>(2500, 507));
      CHECK(report.passes("outer") == 3);
      CHECK(report.passes("inner") == 12);
      CHECK_ERROR(report.passes("other"), usage_error, "no loop named \"other\"");
    }
  });
}

TEST_CASE("up_to ends a loop without testing its condition again") {
  const buffer<int> a(test_device(), {1, 1, 1});
  const var<int> i(test_device());
  under_each_setting(loop_while(a[i] > 0, sequence()).up_to(3).counting(i), [&](const program& compiled) {
    compiled.run();
    CHECK(i.get() == 3);
  });
}

TEST_CASE("break_if leaves only the innermost loop, at once, from inside a branch too") {
  const buffer<int> a(test_device(), 2500);
  const var<int> i(test_device());
  const var<int> j(test_device());
  const auto add = [&](int amount) { return each(inout(a), amount, add_amount{}); };
  const auto inner =
      loop_while(true, add(1) >> when(j >= 1, break_if(j >= 2) >> add(10)) >> add(100)).counting(j);
  under_each_setting(fill(a, 0) >> repeat(9, inner >> break_if(i >= 1) >> add(1000)).counting(i),
                     [&](const program& compiled) {
                       compiled.run();
                       CHECK(a.to_host() == std::vector<int>(2500, 2 * 213 + 1000));
                       CHECK(i.get() == 1);
                       CHECK(j.get() == 2);
                     });
}

TEST_CASE("flip exchanges contents, after any number of passes, and addresses stay") {
  const index_t size = 4001;
  const buffer<int> now(test_device(), size);
  const buffer<int> next(test_device(), size);
  const var<int> passes(test_device());
  const auto shift = [] WEFT_FN(int& to, index_t i, span<const int> from) {
    to = from[(i + 1) % from.size()];
  };
  under_each_setting(
      repeat(passes, each(out(next), position, reads(now), shift) >> flip(now, next)),
      [&](const program& compiled) {
        for (const int count : {0, 1, 2, 7}) {
          now.copy_from(iota<int>(size));
          next.copy_from(iota<int>(size));
          passes.set(count);
          compiled.run();
          CHECK(now.to_host() == tabulate<int>(size, [&](index_t i) { return (i + count) % size; }));
          CHECK(next.to_host() ==
                tabulate<int>(size, [&](index_t i) { return (i + std::max(count - 1, 0)) % size; }));
        }
      });
}

TEST_CASE("a loop whose extents grow and shrink covers each of them" * with_ptx()) {
  const index_t size = on_gpu() ? 100'000 : 5000;
  const int passes = unless_instrumented(1500, 20);
  // Long stretches of small extents, broken by single large ones and by a run of them.
  const auto extents = tabulate<index_t>(
      passes, [&](index_t pass) { return pass % 400 == 399 || pass / 10 == 100 ? size - pass : pass % 50; });
  const buffer<index_t> extent(test_device(), extents);
  const buffer<int> a(test_device(), size);
  const var<int> pass(test_device());
  const flow work =
      fill(a, 0) >>
      repeat(passes, each(over(extent[pass]), inout(a), 1, add_amount{})).counting(pass).named("varying");
  if (!is_instrumented())
    CHECK(compile(test_device(), work).explain().find("moves to one block after") != std::string::npos);
  std::vector<int> expected(size);
  for (const index_t covered : extents)
    std::for_each_n(expected.begin(), covered, [](int& count) { ++count; });
  under_each_setting(work, [&](const program& compiled) {
    CHECK(compiled.run().passes("varying") == passes);
    CHECK(a.to_host() == expected);
  });
}

TEST_CASE("flows nest as bodies, and a long one stays in order") {
  const buffer<int> a(test_device(), 100);
  const var<unsigned> hash(test_device());
  flow all = fill(a, 0);
  unsigned expected = 0;
  const unsigned steps = unless_instrumented(300, 20);
  for (unsigned step = 0; step < steps; ++step) {
    all = all >> assign(hash, hash * 31U + step) >> flow(each(inout(a), 1, add_amount{}));
    expected = expected * 31 + step;
  }
  under_each_setting(repeat(2, assign(hash, 0U) >> all), [&](const program& compiled) {
    compiled.run();
    CHECK(hash.get() == expected);
    CHECK(a.to_host() == std::vector<int>(100, steps));
  });
}
