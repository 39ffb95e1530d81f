// Grids in shared memory, against the same workflows with every array in global memory.
#include "support/assembly.hpp"

#include <weft/algorithms/sort.hpp>

#include <chrono>
#include <numeric>

using namespace weft;
using namespace weft::testing;

namespace {

/// It tells the neighbours apart, and the far corners count too.
template <int Reach>
struct blend {
  static constexpr bool runs_on_cpu = true;

  template <class To, class From>
  WEFT_FN void operator()(To& to, const neighbourhood<From, 2>& at) const {
    const From total =
        at(0, 0) + 3 * at(-Reach, -Reach) + 5 * at(Reach, Reach) + 7 * at(-1, 1) + 11 * at(1, 0);
    to = static_cast<To>(total);
  }
};

struct add_element {
  static constexpr bool runs_on_cpu = true;

  WEFT_FN void operator()(unsigned& to, unsigned added) const { to += added; }
};

constexpr const char* on_chip = "reads its neighbours from shared memory";

struct plate {
  explicit plate(index_t row_count = 19, index_t column_count = 21)
      : rows(row_count), columns(column_count) {}

  template <class T>
  shaped_ref<T, 2> grid(const buffer<T>& all) const {
    return all.shaped(rows, columns);
  }

  template <int Reach = 1>
  flow step(boundary_rule rule = boundary_rule::periodic) const {
    return each(out(grid(next)), neighbours<Reach>(grid(now), rule), blend<Reach>{}) >> flip(now, next);
  }

  /// All arrays after two launches, and whether those failed.
  std::vector<std::vector<unsigned>> outcome_of(const program& ready) const {
    for (index_t first = 1; const buffer<unsigned>& one : {now, next, other})
      one.copy_from(iota<unsigned>(rows * columns, first *= 10));
    std::vector<unsigned> failures;
    for (unsigned launch = 0; launch < 2; ++launch) {
      try {
        ready.run();
      } catch (const device_error&) {
        failures.push_back(launch);
      }
    }
    return {now.to_host(), next.to_host(), other.to_host(), failures};
  }

  void check_alike(const flow& work) const {
    const auto expected = outcome_of(compile(dev, work, compile_options::unoptimised()));
    under_each_setting(work, [&](const program& ready) { CHECK(outcome_of(ready) == expected); });
  }

  /// The same, where a grid of blocks has to say `words`.
  void check(const flow& work, const char* words = on_chip) const {
    check_alike(work);
    CHECK(compile(dev, work, {.loops = loop_form::grid}).explain().c_str() == doctest::Contains(words));
  }

  index_t rows;
  index_t columns;
  device dev = test_device();
  buffer<unsigned> now{dev, rows* columns};
  buffer<unsigned> next{dev, rows* columns};
  buffer<unsigned> other{dev, rows* columns};
};

} // namespace

TEST_CASE("bands give the same under each rule, after odd and even flips" * with_ptx()) {
  const plate heat;
  for (const boundary_rule rule : {boundary_rule::zero, boundary_rule::clamp, boundary_rule::periodic}) {
    heat.check(repeat(5, heat.step(rule)));
    heat.check(repeat(4, heat.step<3>(rule)));
  }
}

TEST_CASE("rows need not divide among the blocks, nor be as many as the reach") {
  for (const index_t rows : {1, 2, 5, 7, 9, 13, 50}) {
    INFO(rows, " rows");
    const plate heat(rows, 450 / rows);
    heat.check_alike(repeat(3, heat.step<2>()));
  }
}

TEST_CASE("other arrays and single elements follow the bands" * with_ptx()) {
  const plate heat;
  const var<index_t> pass(heat.dev);
  const flow work = heat.step() >> each(inout(heat.other), in(heat.now), add_element{}) >>
                    assign(heat.other[pass * 37], cast<unsigned>(pass)) >>
                    each(inout(heat.now), in(heat.other), add_element{}) >> heat.step<2>(boundary_rule::zero);
  heat.check(repeat(11, work).counting(pass));
}

TEST_CASE("grids of different elements may write each other, with no flip" * with_ptx()) {
  const plate heat;
  const auto narrow = heat.grid(heat.now);
  const auto wide = heat.grid(buffer<std::uint64_t>(heat.dev, heat.now.size()));
  heat.check(repeat(4, each(out(wide), neighbours<1>(narrow, boundary_rule::clamp), blend<1>{}) >>
                           each(out(narrow), neighbours<2>(wide, boundary_rule::periodic), blend<2>{})));
}

TEST_CASE("what follows a loop in bands finds the grids in global memory" * with_ptx()) {
  const plate heat;
  const var<index_t> count(heat.dev, 100);
  const auto blur = [&](const buffer<unsigned>& to, const buffer<unsigned>& from) {
    return each(out(heat.grid(to)), neighbours<1>(heat.grid(from), boundary_rule::zero), blend<1>{});
  };
  const flow banded = repeat(3, blur(heat.next, heat.now) >> blur(heat.now, heat.next));
  heat.check(banded >> repeat(3, heat.step() >> sort(heat.other)));
  heat.check(banded >> sort(heat.now.slice(0, count)));
}

TEST_CASE("an outer loop may reduce a grid in bands, and send it to the host" * with_ptx()) {
  const plate heat;
  const var<unsigned> total(heat.dev);
  heat.check(repeat(3, repeat(3, heat.step()) >> sum(total, in(heat.now)) >>
                           each(inout(heat.now), total, add_element{})));

  std::vector<unsigned> heard;
  const auto hear = [&heard](span<const unsigned> all) {
    heard.push_back(std::accumulate(all.begin(), all.end(), 0U));
  };
  heat.check(repeat(2, repeat(3, heat.step()) >> send_to_host(reads(heat.now), hear)));
  for (std::size_t frame = 4; frame < heard.size(); ++frame)
    CHECK(heard[frame] == heard[frame % 4]);
}

TEST_CASE("a failure leaves the grids as they were then" * with_ptx()) {
  const plate heat;
  const var<int> pass(heat.dev);
  for (const int last : {0, 2, 3})
    heat.check(repeat(9, heat.step() >> require(pass != last, "enough")).counting(pass));
}

TEST_CASE("a cancellation leaves every band after the same pass" * with_ptx()) {
  const plate heat;
  const var<bool> goes_on(heat.dev, true);
  const var<unsigned> passes(heat.dev);
  const auto count = [] WEFT_FN(unsigned& to, neighbourhood<unsigned, 2> at) { to = at(-1, 0) + 1; };
  const program endless =
      compile(heat.dev,
              loop_while(goes_on, each(out(heat.grid(heat.next)),
                                       neighbours<1>(heat.grid(heat.now), boundary_rule::periodic), count) >>
                                      flip(heat.now, heat.next) >> assign(passes, passes + 1U)),
              {.loops = loop_form::grid});
  CHECK(endless.explain().c_str() == doctest::Contains(on_chip));
  for (int launch = 0; launch < 2; ++launch) {
    CHECK(endless.run(timeout(std::chrono::milliseconds(20))).outcome == run_outcome::timed_out);
    CHECK(heat.now.to_host() == std::vector(heat.now.size(), passes.get()));
  }
}

TEST_CASE("explain says why a grid stays in global memory" * with_ptx()) {
  const plate heat;
  const var<unsigned> total(heat.dev);
  const auto add_last = [] WEFT_FN(unsigned& to, span<const unsigned> all) { to += all.back(); };
  heat.check(repeat(3, heat.step() >> sum(total, in(heat.now))), "has a barrier anyway");
  heat.check(repeat(3, heat.step() >> assign(heat.now[200], 1U)), "on one thread or as a scalar");
  heat.check(repeat(3, heat.step() >> each(inout(heat.other), reads(heat.now), add_last)),
             "other than whole");
  heat.check(repeat(3, heat.step() >> each(inout(heat.other.slice(0, 390)), 1U, add_element{})),
             "another extent");
}

TEST_CASE("on a large GPU a stencil's loop has no barrier where its grids fit, and no spills" * cpu_only() *
          with_ptx()) {
  const auto relaxing = [](index_t side) {
    const auto now = buffer<double>(cpu(), side * side).shaped(side, side);
    const auto next = buffer<double>(cpu(), side * side).shaped(side, side);
    const auto relax = [] WEFT_FN(double& v, neighbourhood<double, 2> at) {
      v = (at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1)) / 4;
    };
    return flow(
        repeat(100, each(out(next), neighbours<1>(now, boundary_rule::zero), relax) >> flip(now, next)));
  };
  for (const index_t side : {256, 500, 1024}) {
    CHECK(lowered(relaxing(side))
              .explains("0 barriers and 1 wait for neighbours a pass; 2 arrays in shared memory"));
    for (const int architecture : {75, 90})
      for (const std::string& report : assemble_all(relaxing(side), {}, architecture))
        CHECK(report.find(" 0 bytes stack frame") != std::string::npos);
  }
  // One block has a barrier for the stencil, and one for a cancellation.
  CHECK(lowered(relaxing(16)).explains("2 barriers a pass; 2 arrays in shared memory"));
  const lowered large(relaxing(1500));
  CHECK(large.explains("does not fit shared memory"));
  CHECK(large.explains("1 barrier a pass"));
}
