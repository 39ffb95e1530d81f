// What `explain()` opens with, how it names steps, and the mark that turns its news into an error.
#include "lowering/arrays.hpp"
#include "support/add_amount.hpp"

#include <algorithm>

using namespace weft;
using namespace weft::testing;
using doctest::Contains;

namespace {

doctest::String opening_of(const flow& work, const compile_options& options = {}) {
  const std::string all = explain(lowered(work, options).plan.program);
  return all.substr(0, all.find("\n\n")).c_str();
}

struct do_nothing {
  static constexpr bool runs_on_cpu = true;
  WEFT_FN void operator()() const {}
};

constexpr int helper_line = __LINE__ + 1;
flow helper(const buffer<int>& target) { return fill(target, 1); }

std::string from_line(int line) {
  return "(explain_test.cu:" + std::to_string(helper_line) +
         ", from explain_test.cu:" + std::to_string(line) + ")";
}

#if WEFT_HAS_COROUTINE_FLOWS
constexpr int awaiting_line = __LINE__ + 1;
flow awaiting(buffer<int> target) { co_await helper(target); }
#endif

} // namespace

TEST_CASE("explain opens with each loop's form, barriers and arrays") {
  const arrays data(200'000);
  const buffer<int> own(cpu(), 200'000);
  const doctest::String opening = opening_of(
      repeat(100, data.there() >> data.back() >> each(inout(own), 1, add_amount{})).named("solve"));
  CHECK(opening == Contains("repeat \"solve\""));
  CHECK(opening == Contains("is resident in a grid of"));
  CHECK(opening == Contains("2 barriers a pass; 1 array in registers, 2 arrays in global memory"));
  CHECK(opening != Contains("to go faster"));
}

TEST_CASE_FIXTURE(arrays, "it names the change that would help most") {
  const doctest::String copying = opening_of(loop_while(v, there() >> download()));
  CHECK(copying == Contains("is a conditional node, since copy 1"));
  CHECK(copying == Contains("to go faster: write that step with each or reduce"));
  CHECK(opening_of(loop_while(v, there().opaque())) == Contains("to go faster: remove its .opaque()"));
  const compile_options grid{.loops = loop_form::grid};
  CHECK(opening_of(loop_while(v, assign(a[0], 1) >> there()), grid) == Contains("runs on one thread"));
  const var<int> other(cpu());
  CHECK(opening_of(loop_while(v, sum(v, in(a)) >> require(v > 0, "empty") >> sum(other, in(a))), grid) ==
        Contains("so that they share a barrier"));
}

TEST_CASE_FIXTURE(arrays, "it stays short for 2,000 like branches, and for as many loops") {
  flow all;
  for (int k = 0; k < 2000; ++k)
    all = all >> when(a[k] > 0, there()).otherwise(repeat(v, back()));
  const std::string text = explain(lowered(all).plan.program);
  CHECK(std::ranges::count(text, '\n') < 100);
  CHECK(text.c_str() == Contains("and 1996 more like it"));
}

TEST_CASE_FIXTURE(arrays, "a helper's step is named with the line that uses the helper") {
  CHECK(lowered(there() >> helper(a)).explains(from_line(__LINE__)));
  CHECK(lowered(repeat(2, helper(a))).explains(from_line(__LINE__)));
  CHECK_FALSE(lowered(fill(a, 1) >> fill(b, 1)).explains(", from"));
#if WEFT_HAS_COROUTINE_FLOWS
  CHECK(lowered(there() >> awaiting(a)).explains(from_line(awaiting_line)));
#endif
}

TEST_CASE_FIXTURE(arrays, "a loop that is marked resident is one kernel under any options") {
  const flow work = loop_while(v, when(a[0] > 0, there()) >> back()).resident();
  for (const setting& one : settings()) {
    INFO(one.name);
    const lowered made(work, one.options);
    CHECK(made.explains("is resident in"));
    CHECK(outline(made.graph).find('[') == std::string::npos);
  }
}

TEST_CASE_FIXTURE(arrays, "the optimiser does not split such a loop, or put a kernel of its own into it") {
  const var<int> count(cpu());
  const auto search =
      loop_while(v, each(over(count), out(b), reads(a), shift{}) >> sum(count, over(count), in(b)));
  REQUIRE(lowered(search).explains("moves to one block"));
  CHECK(outline(lowered(search.resident()).graph) == "kernel");
  const arrays large(1 << 23);
  const flow flipping = repeat(100, large.there() >> flip(large.a, large.b));
  CHECK(outline(lowered(repeat(10, once(do_nothing{}) >> flipping).resident()).graph) == "kernel");
}

TEST_CASE_FIXTURE(arrays, "one that cannot be is refused with the cause and the remedy") {
  CHECK_ERROR(lowered(loop_while(v, there() >> download()).resident()), usage_error,
              "is marked .resident(), but copy 1");
  CHECK_ERROR(lowered(repeat(3, repeat(3, there().opaque()).resident())), usage_error,
              "remove its .opaque()");
  CHECK_ERROR(lowered(repeat(3, there()).resident(), {.loops = loop_form::cluster}, large_gpu(75)),
              usage_error, "the device lacks the form");
  detail::target without_ptx = large_gpu();
  without_ptx.pastes = detail::pasting::turned_off;
  CHECK_ERROR(lowered(repeat(3, there()).resident(), {}, without_ptx), usage_error,
              "build its file with PTX");
}
