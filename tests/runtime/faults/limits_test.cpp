// Past a limit, `compile` refuses. Below it, what `compile` allocates grows no faster than the workflow.
#include "lowering/build/build_ir.hpp"
#include "runtime/faults/heap.hpp"
#include "runtime/faults/steps.hpp"

#include <deque>

using namespace weft;
using namespace weft::testing;
using doctest::Contains;

namespace {

struct shapes {
  flow nest(int depth) const {
    flow all = add_to_var(runs, 1);
    for (int level = 0; level < depth; ++level)
      all = level % 2 == 0 ? flow(repeat(1, all)) : flow(when(true, all));
    return all;
  }

  flow chain(int steps) const {
    flow all = add_to_var(runs, 1);
    for (int step = 0; step < steps; step += 2)
      all = all >> shift_and_add(b, a) >> shift_and_add(a, b);
    return all;
  }

  /// A `match` whose last arm is chosen. Its arms are counted at run time here.
  flow match_with(std::size_t arms) const {
    using namespace detail;
    std::vector<match_key> keys(arms);
    std::deque<untyped_arm> all;
    std::vector<const untyped_arm*> listed;
    for (std::size_t arm = 0; arm < arms; ++arm) {
      keys[arm] = key_of(arm);
      const flow body = add_to_var(runs, arm + 1 == arms ? 1 : 100);
      listed.push_back(&all.emplace_back(untyped_arm{body, {&keys[arm], 1}, {}}));
    }
    return flow(make_match(constant(arms - 1), listed));
  }

  /// Runs `work`, which adds 1 to `runs`, and returns the bytes that compiling it has allocated.
  std::int64_t cost_of(const flow& work, const compile_options& options) const {
    const std::int64_t before = heap_bytes_requested();
    const program compiled = compile(test_device(), work, options);
    const std::int64_t cost = heap_bytes_requested() - before;
    runs.set(0);
    compiled.run();
    CHECK(runs.get() == 1);
    return cost;
  }

  void check_linear(const flow& usual, const flow& tenfold) const {
    for (const setting& one : passes_on_and_off()) {
      INFO(one.name);
      // Containers double, and what outgrows one kernel goes through more passes. Quadratic would be 100.
      CHECK(cost_of(tenfold, one.options) < 20 * cost_of(usual, one.options));
    }
  }

  buffer<int> a{test_device(), 100};
  buffer<int> b{test_device(), 100};
  var<int> runs{test_device()};
};

} // namespace

TEST_CASE_FIXTURE(shapes, "constructs nest 64 deep") {
  check_linear(nest(6), nest(detail::max_nesting));
  CHECK(refusal(nest(detail::max_nesting + 1)) == Contains("constructs nest more than 64 deep"));
  CHECK(refusal(nest(100'000)) == Contains("constructs nest more than 64 deep"));
}

TEST_CASE_FIXTURE(shapes, "a workflow has up to a million steps, however few lines made them") {
  check_linear(chain(1000), chain(10'000));
  flow doubled = add_to_var(runs, 1);
  for (int doubling = 0; doubling < 60; ++doubling)
    doubled = doubled >> doubled;
  CHECK(refusal(doubled) == Contains("more than 1000000 steps; write repeated work with repeat(...)"));
}

TEST_CASE_FIXTURE(shapes, "a match has up to 1,024 arms") {
  check_linear(match_with(100), match_with(detail::max_arms));
  CHECK(refusal(match_with(detail::max_arms + 1)) == Contains("more than 1024 arms"));
}

TEST_CASE_FIXTURE(shapes, "a step's function may be larger than a block's shared memory") {
  check_linear(read_own_table<4'000>(runs), read_own_table<40'000>(runs));
  check_linear(read_own_table<40'000>(runs), read_own_table<100'000>(runs));
}

TEST_CASE_FIXTURE(shapes, "short loops inside each other are not unrolled without bound") {
  flow all = add_to_var(runs, 1);
  for (int level = 0; level < 20; ++level)
    all = repeat(9, all);
  CHECK(compile(test_device(), all, {.loops = loop_form::unrolled}).explain().c_str() ==
        Contains("many steps"));
}

TEST_CASE("an array is up to 256 device slices from its origin") {
  array_ref<int> rest = slot<int>(1000);
  for (int cut = 0; cut < 256; ++cut)
    rest = rest.slice(1, rest.max_size() - 1);
  CHECK(refusal(add_to_all(rest, 1)) == "accepted");
  CHECK_ERROR(rest.slice(1, 1), usage_error, "slice the original array");
}
