#include "support/add_amount.hpp"
#include "support/workflows.hpp"

using namespace weft;
using namespace weft::testing;

TEST_CASE(
    "require ends the run: earlier steps count, later ones of every kind do not, and the next run is clean") {
  const index_t size = 3000;
  const buffer<int> a(test_device(), size);
  const buffer<int> late(test_device(), size);
  const pinned_buffer<int> pinned(test_device(), size);
  std::vector<int> pageable(size);
  const var<int> bad_pass(test_device());
  const var<int> i(test_device());
  const var<int> last(test_device());
  const auto add = [&](int amount) { return each(inout(a), amount, add_amount{}); };
  const auto work =
      fill(a, 0) >>
      repeat(5, add(1) >> require(i != bad_pass, "bad pass").named("check") >> add(10)).counting(i) >>
      when(false, sequence()).otherwise(fill(late, 1)) >> copy(a, pinned) >> copy(a, view(pageable)) >>
      match(i, on<0>(sequence())).otherwise(assign(last, 1));
  under_each_setting(work, [&](const program& compiled) {
    late.copy_from(std::vector<int>(size));
    pinned.data()[size - 1] = pageable.back() = 0;
    last.set(0);
    bad_pass.set(2);
    CHECK_ERROR(compiled.run(), device_error, "require \"check\"");
    CHECK(a.to_host() == std::vector<int>(size, 23));
    CHECK(i.get() == 2);
    CHECK(late.to_host().back() + pinned.data()[size - 1] + pageable.back() + last.get() == 0);

    bad_pass.set(-1);
    compiled.run();
    CHECK(late.to_host().back() + pinned.data()[size - 1] + pageable.back() + last.get() == 112);
  });
}

TEST_CASE("a function reports a failure from any element, after which its step still finishes") {
  const index_t size = 9000;
  const buffer<int> a(test_device(), size);
  const var<int> bad(test_device());
  const var<int> total(test_device());
  const var<int> after(test_device());
  const auto checked = [] WEFT_FN(int& x, index_t i, int unlucky, failure fail) {
    if (++x == 2 && i == unlucky)
      fail();
    return x;
  };
  const auto single = [] WEFT_FN(int unlucky, failure fail) {
    if (unlucky == -2)
      fail();
  };
  const auto pass = sum(total, inout(a), position, bad, may_fail("unlucky element"), checked) >>
                    once(bad, may_fail("unlucky once"), single) >> assign(after, after + 1);
  under_each_setting(fill(a, 0) >> assign(after, 0) >> repeat(3, pass), [&](const program& compiled) {
    for (const int element : {0, 8999}) {
      bad.set(element);
      CHECK_ERROR(compiled.run(), device_error, "unlucky element");
      CHECK(a.to_host() == std::vector<int>(size, 2));
      CHECK(total.get() == size);
      CHECK(after.get() == 1);
    }
    bad.set(-2);
    CHECK_ERROR(compiled.run(), device_error, "unlucky once");
    CHECK(after.get() == 0);
    bad.set(-1);
    compiled.run();
    CHECK(total.get() == 3 * size);
  });
}

TEST_CASE("fail_after throws only if the loop would go on") {
  const var<int> goal(test_device());
  const var<int> i(test_device());
  const buffer<int> a(test_device(), 3000);
  under_each_setting(loop_while(i != goal, fill(a, i)).counting(i).fail_after(20),
                     [&](const program& compiled) {
                       goal.set(21);
                       CHECK_ERROR(compiled.run(), iteration_limit, "after 20 passes");
                       CHECK(a.to_host() == std::vector<int>(3000, 19));
                       goal.set(20);
                       CHECK(compiled.run().outcome == run_outcome::completed);
                     });
}

TEST_CASE("a device index, slice, extent or divisor out of range is an error, and touches nothing") {
  const buffer<int> a(test_device(), 3000);
  const var<int> which(test_device());
  const var<int> n(test_device());
  const auto work =
      match(which, on<0>(assign(a[n], 1)), on<1>(fill(a.slice(n, 10), 1)),
            on<2>(each(over(n), inout(a), 1, add_amount{})), on<3>(copy(a.slice(0, n), a.slice(2000, 5))),
            on<4>(copy(a.slice(0, n), a.slice(1, n))), on<5>(fill(a, 7 / n)));
  struct fault {
    int which;
    int n;
    const char* words;
  };
  // NOLINTBEGIN(modernize-use-designated-initializers): a table.
  const std::vector<fault> faults{{0, 3000, "index 3000 is outside an array of 3000"},
                                  {0, -1, "index -1"},
                                  {1, 2991, "slice(2991, 10)"},
                                  {2, 3001, "its extent is 3001"},
                                  {2, -1, "negative"},
                                  {3, 4, "have 5 and 4 elements"},
                                  {4, 2, "overlap"},
                                  {5, 0, "divided by zero"}};
  // NOLINTEND(modernize-use-designated-initializers)
  under_each_setting(work, [&](const program& compiled) {
    for (const fault& tried : faults) {
      which.set(tried.which);
      n.set(tried.n);
      CHECK_ERROR(compiled.run(), device_error, tried.words);
      CHECK(a.to_host() == std::vector<int>(3000));
    }
  });
}

TEST_CASE("a failure stops a sibling's endless loop, and lets its plain steps finish, also in a body") {
  const buffer<int> spun(test_device(), 3000);
  const buffer<int> plain(test_device(), 50'000);
  const var<int> i(test_device());
  const var<int> after(test_device());
  const auto add = [](const buffer<int>& to) { return each(inout(to), 1, add_amount{}); };
  const auto work = fill(plain, 0) >> parallel(loop_while(true, add(spun)),
                                               repeat(9, require(i < 5, "sibling failed")).counting(i),
                                               add(plain).opaque() >> add(plain)) >>
                    assign(after, 1);
  for (const flow& placed : {flow(work), flow(when(after == 0, work))}) {
    under_each_setting(placed, [&](const program& compiled) {
      for (int launch = 0; launch < 2; ++launch) {
        CHECK_ERROR(compiled.run(), device_error, "sibling failed");
        const std::vector<int> passes = spun.to_host();
        CHECK(passes == std::vector<int>(3000, passes.front()));
        CHECK(plain.to_host() == std::vector<int>(50'000, 2));
        CHECK(after.get() == 0);
      }
    });
  }
}

TEST_CASE("where branches take turns, a loop with any bound goes before an endless one that could fail too") {
  const buffer<int> spun(test_device(), 3000);
  const var<int> i(test_device());
  const var<int> hundred(test_device(), 100);
  const auto endless = loop_while(true, require(hundred > 0, "never") >> each(inout(spun), 1, add_amount{}));
  const flow failing = require(i < 5, "sibling failed");
  for (const flow& bounded :
       {flow(repeat(100, failing).counting(i)), flow(repeat(hundred, failing).counting(i)),
        flow(loop_while(true, failing).fail_after(100).counting(i))}) {
    under_each_setting(when(hundred > 0, parallel(endless, bounded)), [](const program& compiled) {
      CHECK_ERROR(compiled.run(), device_error, "sibling failed");
    });
    for (const loop_form form : {loop_form::automatic, loop_form::one_block}) {
      const compile_options driven{.loops = form, .host_drives = host_control::everything};
      CHECK_ERROR(compile(test_device(), parallel(endless, bounded), driven).run(), device_error,
                  "sibling failed");
    }
  }
}
