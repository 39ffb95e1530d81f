// How a batch fails, is cancelled, and is refused.
#include "support/add_amount.hpp"
#include "support/workflows.hpp"

#include <chrono>
#include <optional>

using namespace weft;
using namespace weft::testing;

namespace {

/// A loop over private arrays that give a problem each kind of team.
template <class Condition>
flow work_while(const Condition& condition, index_t size) {
  const buffer<int> own(test_device(), size);
  return loop_while(condition, each(inout(own), 0, add_amount{}));
}

constexpr index_t team_sizes[] = {2, 40, 500, 8200};

} // namespace

TEST_CASE("the lowest problem that fails is reported, and those below it finish") {
  const device dev = test_device();
  const index_t count = unless_instrumented(200, 10);
  const index_t lowest = unless_instrumented(57, 3);
  const buffer<int> done(dev, count);
  const var<int> after(dev);
  const var<bool> fails(dev);
  const std::string named = "problem " + std::to_string(lowest) + " of batched \"all\"";
  for (const index_t size : team_sizes) {
    const flow work = batched(count,
                              [&](const var<index_t>& k) {
                                const buffer<int> own(dev, size);
                                // The lowest fails last.
                                return repeat(where(k <= lowest, 12, 0), each(inout(own), 1, add_amount{})) >>
                                       each(in(own), k, fails, may_fail("it is unlucky"),
                                            [lowest] WEFT_FN(int, index_t number, bool wanted, failure fail) {
                                              if (wanted && number >= lowest && number % 3 == 0)
                                                fail();
                                            }) >>
                                       assign(done[k], 1);
                              })
                          .named("all") >>
                      assign(after, 1);
    under_each_setting(work, [&](const program& ready) {
      done.copy_from(std::vector<int>(count));
      after.set(0);
      fails.set(true);
      CHECK_ERROR(ready.run(), device_error, named.c_str());
      const std::vector<int> marks = done.to_host();
      CHECK(std::vector(marks.begin(), marks.begin() + lowest + 1) ==
            tabulate<int>(lowest + 1, [=](index_t k) { return k < lowest; }));
      CHECK(after.get() == 0);
      fails.set(false);
      ready.run();
      CHECK(done.to_host() == std::vector<int>(count, 1));
      CHECK(after.get() == 1);
    });
  }
}

TEST_CASE("a problem that fails leaves in its slice what its steps had written") {
  const device dev = test_device();
  constexpr index_t length = 70;
  const buffer<int> all(dev, 3 * length);
  const flow work = batched(3, [&](const var<index_t>& k) {
    const var<int> passes(dev);
    const auto bump = each(inout(all.slice(k * length, length)), [] WEFT_FN(int& element) { ++element; });
    return bump >> repeat(9, require(k < 2 || passes < 4, "enough") >> bump).counting(passes);
  });
  under_each_setting(fill(all, 100) >> work, [&](const program& ready) {
    CHECK_THROWS_AS(ready.run(), device_error);
    CHECK(all.to_host() == tabulate<int>(all.size(), [](index_t i) { return i < 2 * length ? 110 : 105; }));
  });
}

TEST_CASE("a problem's slice is found and checked before it is loaded, also after steps that sync") {
  const device dev = test_device();
  constexpr index_t length = 70;
  const buffer<int> all(dev, 3 * length);
  const buffer<index_t> rows(dev, {2, 0, 1'000'000'000});
  const flow work = batched(3, [&](const var<index_t>& k) {
    const buffer<int> first(dev, length);
    const buffer<int> second(dev, length);
    const var<index_t> row(dev);
    const auto spread = [] WEFT_FN(int& to, span<const int> from) { to = from[0]; };
    const auto bump = each(inout(all.slice(row * length, length)), [] WEFT_FN(int& element) { ++element; });
    return each(out(second), reads(first), spread) >> each(out(first), reads(second), spread) >>
           each(out(second), reads(first), spread) >> assign(row, rows[k]) >> bump >> repeat(4, bump);
  });
  const program ready = compile(dev, work);
  all.copy_from(std::vector<int>(all.size()));
  CHECK_THROWS_AS(ready.run(), device_error);
  CHECK(all.to_host() == tabulate<int>(all.size(), [](index_t i) { return i / length == 1 ? 0 : 5; }));
}

TEST_CASE("a failure ends the endless problems above it") {
  for (const index_t size : team_sizes) {
    const flow work = batched(
        1000, [&](const var<index_t>& k) { return require(k != 2, "not two") >> work_while(k > 2, size); });
    under_each_setting(work,
                       [](const program& ready) { CHECK_ERROR(ready.run(), device_error, "problem 2 of"); });
  }
}

TEST_CASE("a failure keeps its kind and its details, and names the problem of each batch around it") {
  const buffer<int> few(test_device(), 10);
  const var<bool> always(test_device(), true);
  const flow nested =
      batched(9, [&](const var<index_t>& row) {
        return batched(4, [&](const var<index_t>& column) { return assign(few[row * 4 + column], 1); })
            .named("columns");
      }).named("rows");
  under_each_setting(nested, [](const program& ready) {
    CHECK_ERROR(ready.run(), device_error, "problem 2 of batched \"rows\"");
    CHECK_ERROR(ready.run(), device_error, "problem 2 of batched \"columns\"");
    CHECK_ERROR(ready.run(), device_error, "index 10 is outside an array of 10");
  });
  const flow slow =
      batched(9, [&](const var<index_t>& k) { return loop_while(always && k > 5, flow()).fail_after(3); });
  under_each_setting(slow,
                     [](const program& ready) { CHECK_ERROR(ready.run(), iteration_limit, "problem 6 of"); });
}

TEST_CASE("a batch can be cancelled, in a problem or between two") {
  using namespace std::chrono_literals;
  const device dev = test_device();
  const var<bool> endless(dev);
  const var<index_t> count(dev);
  for (const index_t size : team_sizes) {
    const flow work =
        batched(count, [&](const var<index_t>& /*k*/) { return work_while(endless, size); }).named("all");
    under_each_setting(work, [&](const program& ready) {
      for (const bool in_problem : {true, false}) {
        endless.set(in_problem);
        count.set(in_problem ? 3 : index_t{1} << 42);
        CHECK(ready.run(timeout(3ms)).outcome == run_outcome::timed_out);
      }
      count.set(77);
      const run_report report = ready.run();
      CHECK(report.outcome == run_outcome::completed);
      CHECK(report.passes("all") == 77);
    });
  }
}

TEST_CASE("a sibling's failure ends an endless batch") {
  const var<bool> endless(test_device(), true);
  const flow work = parallel(batched(3, [&](const var<index_t>& /*k*/) { return work_while(endless, 40); }),
                             require(!endless, "the sibling"));
  under_each_setting(work,
                     [](const program& ready) { CHECK_ERROR(ready.run(), device_error, "the sibling"); });
}

TEST_CASE("where the host drives, a sibling fails before a batch that could take hours") {
  const device dev = test_device();
  const var<index_t> count(dev, index_t{1} << 42);
  const flow problems =
      batched(count, [&](const var<index_t>& k) { return fill(buffer<index_t>(dev, 40), k); });
  const program ready = compile(dev, parallel(problems, require(count == 0, "the sibling")),
                                {.host_drives = host_control::everything});
  CHECK_ERROR(ready.run(timeout(std::chrono::seconds(20))), device_error, "the sibling");
}

TEST_CASE("a batch after a failure does not start") {
  const device dev = test_device();
  const buffer<int> done(dev, 50);
  const flow work = require(done[0] != 0, "first") >>
                    batched(50, [&](const var<index_t>& k) { return assign(done[k], 1); });
  under_each_setting(work, [&](const program& ready) {
    CHECK_ERROR(ready.run(), device_error, "first");
    CHECK(done.to_host() == std::vector<int>(50));
  });
}

TEST_CASE("the host cannot reach private storage") {
  const device dev = test_device();
  std::optional<buffer<int>> array;
  std::optional<var<int>> scalar;
  std::optional<var<index_t>> number;
  const flow work = batched(3, [&](const var<index_t>& k) {
    number.emplace(k);
    CHECK_ERROR(k.get(), usage_error, "no value on the host");
    CHECK_ERROR(scalar.emplace(dev).get(), usage_error, "private to each problem");
    CHECK_ERROR(array.emplace(dev, 4).data(), usage_error, "private to each problem");
    return fill(*array, *scalar);
  });
  compile(dev, work).run();
  if (!array || !scalar || !number) {
    FAIL("the batch's function was not called");
    return;
  }
  CHECK_ERROR(array->to_host(), usage_error, "private to each problem");
  CHECK_ERROR(array->copy_from({1, 2, 3, 4}), usage_error, "private to each problem");
  CHECK_ERROR(scalar->set(1), usage_error, "private to each problem");
  CHECK_ERROR(static_cast<void>(bind(slot<int>(4), *array)), usage_error, "private to each problem");
  CHECK(refusal(work >> fill(*array, 1)) == doctest::Contains("not inside that batch"));
  CHECK(refusal(assign(*scalar, 1)) == doctest::Contains("not inside that batch"));
  CHECK(refusal(require(*number == 0, "")) == doctest::Contains("not inside that batch"));
  CHECK(var<int>(dev, 3).get() == 3);
}

TEST_CASE("storage is shared again after a batch's function throws") {
  const auto throws = [](const var<index_t>& /*k*/) -> flow { throw error("in the function"); };
  CHECK_ERROR(static_cast<void>(batched(1, throws)), error, "in the function");
  CHECK(var<int>(test_device(), 3).get() == 3);
}

TEST_CASE("writes that are seen to collide are refused") {
  const device dev = test_device();
  const buffer<int> all(dev, 1000);
  const var<int> shared(dev);
  const var<index_t> count(dev, 8);
  const auto verdict = [&](const auto& body) { return refusal(batched(8, body)); };
  const doctest::Contains collides("in another problem");
  CHECK(verdict([&](const var<index_t>& /*k*/) { return fill(all, 1); }) == collides);
  CHECK(verdict([&](const var<index_t>& /*k*/) { return assign(all[3], 1); }) == collides);
  CHECK(verdict([&](const var<index_t>& k) { return fill(all.slice(k * 10, 11), 1); }) == collides);
  CHECK(verdict([&](const var<index_t>& k) { return assign(all[k], all[k + 7]); }) == collides);
  CHECK(verdict([&](const var<index_t>& k) { return assign(all[k], all[5]); }) == collides);
  CHECK(refusal(batched(count, [&](const var<index_t>& k) { return repeat(2, fill(all.slice(k, 2), 1)); })) ==
        collides);
  CHECK(verdict([&](const var<index_t>& /*k*/) { return sum(shared, in(all)); }) ==
        doctest::Contains("all problems share"));

  CHECK(verdict([&](const var<index_t>& k) { return assign(all[k], all[k + 8] + all[8] + shared); }) ==
        "accepted");
  CHECK(verdict([&](const var<index_t>& k) {
          return copy(all.slice(k * 20 + 10, 10), all.slice(k * 20, 10));
        }) == "accepted");
  CHECK(verdict([&](const var<index_t>& k) {
          return assign(all[7 - k], 1) >> when(k == 0, assign(all[99], 1));
        }) == "accepted");
  CHECK(refusal(batched(1, [&](const var<index_t>& /*k*/) { return fill(all, 1); })) == "accepted");
}

TEST_CASE("other misuse of a batch is refused") {
  const auto nothing = [](const var<index_t>& /*k*/) { return flow(); };
  CHECK(refusal(batched(3, [](const var<index_t>& k) { return assign(k, 0); })) ==
        doctest::Contains("sets a problem's number"));
  CHECK(refusal(batched(SIZE_MAX, nothing)) == doctest::Contains("it has more than"));
  CHECK(refusal(repeat(2, batched(3, [](const var<index_t>& k) { return flow(break_if(k == 1)); }))) ==
        doctest::Contains("no loop for it to leave"));
  flow deep;
  for (int level = 0; level < 5; ++level)
    deep = batched(2, [&](const var<index_t>& /*k*/) { return deep; });
  CHECK(refusal(deep) == doctest::Contains("batches nest more than 4 deep"));
}
