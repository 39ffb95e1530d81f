#include "support/add_amount.hpp"
#include "support/workflows.hpp"

#include <limits>

using namespace weft;
using namespace weft::testing;

namespace {

enum class colour : std::uint8_t { red = 0, green = 200, blue = 201 };

} // namespace

TEST_CASE("when runs one arm, and otherwise chains") {
  const var<int> x(test_device());
  const var<int> steps(test_device());
  const buffer<int> a(test_device(), 3000);
  const auto work =
      fill(a, 0) >>
      when(x > 10, fill(a, 1)).otherwise(when(x > 5, fill(a, 2)).otherwise(when(x > 0, fill(a, 3)))) >>
      assign(steps, steps + 1);
  under_each_setting(work, [&](const program& compiled) {
    steps.set(0);
    for (const auto& [input, expected] :
         {std::pair{11, 1}, std::pair{6, 2}, std::pair{1, 3}, std::pair{0, 0}}) {
      x.set(input);
      compiled.run();
      CHECK(a.to_host() == std::vector<int>(3000, expected));
    }
    CHECK(steps.get() == 4);
  });
}

TEST_CASE("a condition is tested in its own type, once, before the arm that changes it") {
  const var<std::int64_t> wide(test_device());
  const var<double> small(test_device(), 0.25);
  const var<int> taken(test_device());
  const auto work =
      assign(taken, 0) >> assign(wide, std::int64_t{1} << 32) >>
      when(wide, assign(wide, 0) >> assign(taken, taken + 1)).otherwise(assign(taken, taken + 100)) >>
      when(small, assign(taken, taken + 10)) >> when(false, assign(taken, taken + 1000));
  under_each_setting(work, [&](const program& compiled) {
    compiled.run();
    CHECK(taken.get() == 11);
  });
}

TEST_CASE("match takes sparse, negative and 64-bit keys, and enums") {
  constexpr std::int64_t huge = (std::int64_t{1} << 32) + 2;
  const var<std::int64_t> key(test_device());
  const var<colour> shade(test_device(), colour::blue);
  const buffer<int> a(test_device(), 2000);
  const var<int> second(test_device());
  const auto work =
      fill(a, 0) >> match(key, on<-5>(fill(a, 1)), on<2, 7000>(fill(a, 2)), on<huge>(fill(a, 3))) >>
      match(shade, on<colour::red, colour::green>(assign(second, 1))).otherwise(assign(second, 2));
  under_each_setting(work, [&](const program& compiled) {
    const std::vector<std::pair<std::int64_t, int>> cases{{-5, 1},   {2, 2}, {7000, 2},
                                                          {huge, 3}, {0, 0}, {huge - 1, 0}};
    for (const auto& [input, expected] : cases) {
      key.set(input);
      shade.set(expected == 1 ? colour::green : colour::blue);
      compiled.run();
      CHECK(a.to_host() == std::vector<int>(2000, expected));
      CHECK(second.get() == (expected == 1 ? 1 : 2));
    }
  });
}

TEST_CASE("empty arms, sequences and arrays complete, and the next step runs once") {
  const var<int> steps(test_device());
  const buffer<int> none(test_device(), 0);
  const auto work = when(steps > 0, sequence()).otherwise(sequence()) >> match(steps, on<0>(flow())) >>
                    match(steps) >> parallel() >> parallel(sequence(), fill(none, 1)) >>
                    repeat(3, sequence()) >> copy(none, buffer<int>(test_device(), 0)) >>
                    assign(steps, steps + 1);
  under_each_setting(work, [&](const program& compiled) {
    steps.set(0);
    compiled.run();
    compiled.run();
    CHECK(steps.get() == 2);
  });
  CHECK(compile(test_device(), flow()).run().outcome == run_outcome::completed);
}

TEST_CASE("parallel branches all finish before what follows, inside and around other constructs") {
  const buffer<int> a(test_device(), 4000);
  const auto left = a.slice(0, 2500);
  const auto right = a.slice(2500, 1500);
  const var<int> total(test_device());
  const var<int> pass(test_device());
  const auto add = [] WEFT_FN(int& x, int amount) { x += amount; };
  const auto both =
      parallel(repeat(3, each(inout(left), 1, add)), when(pass == 1, each(inout(right), 10, add)));
  const auto plain = parallel(each(inout(left), 100, add), each(inout(right), 1000, add));
  under_each_setting(fill(a, 0) >> repeat(2, both).counting(pass) >> repeat(2, plain >> sum(total, in(a))),
                     [&](const program& compiled) {
                       compiled.run();
                       CHECK(total.get() == 2500 * 206 + 1500 * 2010);
                     });
}

TEST_CASE("a loop whose parallel branches each hold a branch finishes every launch" * uninstrumented()) {
  const buffer<int> a(test_device(), 4);
  const var<int> pass(test_device());
  const auto branch = [&](int own) -> flow {
    return when(pass % 4 >= own, each(inout(a.slice(own, 1)), 1, add_amount{}));
  };
  const flow work = repeat(40, parallel(branch(0), branch(1), branch(2), branch(3))).counting(pass);
  const int launches = on_gpu() ? 200 : 2;
  under_each_setting(work, [&](const program& compiled) {
    a.copy_from({0, 0, 0, 0});
    for (int launch = 0; launch < launches; ++launch)
      compiled.run();
    CHECK(a.to_host() == std::vector{40 * launches, 30 * launches, 20 * launches, 10 * launches});
  });
}
