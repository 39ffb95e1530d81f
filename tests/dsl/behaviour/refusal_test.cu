#include "support/workflows.hpp"

using namespace weft;
using namespace weft::testing;

namespace {

struct add_into {
  static constexpr bool runs_on_cpu = true;
  WEFT_FN void operator()(int& x, int y) const { x += y; }
  WEFT_FN void operator()(int& x, span<const int> all) const { x += all[0]; }
};

struct unmarked {
  WEFT_FN void operator()(int& x) const { ++x; }
};

using doctest::Contains;

} // namespace

TEST_CASE("unequal extents and missing ones are refused, naming the step and its line") {
  const buffer<int> a(test_device(), 10);
  const buffer<int> b(test_device(), 9);
  const flow unequal = each(inout(a), in(b), add_into{});
  const std::string line = std::to_string(__LINE__ - 1);
  CHECK(refusal(unequal) ==
        Contains(("each 1 (refusal_test.cu:" + line + "): argument 2 has 9 elements").c_str()));
  CHECK(refusal(sequence(each(inout(b), in(a), add_into{})).named("outer")) ==
        Contains("each 1 in \"outer\""));
  CHECK(refusal(copy(a, b).named("move")) == Contains("copy \"move\""));
  CHECK(refusal(each(over(11), inout(a), in(a), add_into{})) == Contains("the step's extent is 11"));
  CHECK(refusal(each(over(-1), inout(a), in(a), add_into{})) == Contains("negative"));
  CHECK(refusal(each(over(1), over(1), inout(a), in(a), add_into{})) == Contains("over(rows, columns)"));
  CHECK(refusal(each(updates(var<int>(test_device())), reads(a), add_into{})) == Contains("add over(n)"));
}

TEST_CASE("within a step, a written range may overlap only the same element view") {
  const buffer<int> a(test_device(), 10);
  CHECK(refusal(each(inout(a), reads(a), add_into{})) == Contains("arguments 1 and 2 overlap"));
  CHECK(refusal(each(inout(a.slice(1, 9)), in(view(a.data(), 9)), add_into{})) == Contains("overlap"));
  CHECK(refusal(each(inout(a.slice(0, 5)), in(a.slice(5, 5)), add_into{})) == "accepted");
  CHECK(refusal(each(inout(a), in(view(a.data(), 10)), add_into{})) == "accepted");
}

TEST_CASE("parallel branches may share what they read, and nothing that one writes") {
  const buffer<int> a(test_device(), 10);
  const buffer<int> b(test_device(), 10);
  const buffer<int> c(test_device(), 10);
  const var<int> v(test_device());
  const flow a_to_b = copy(a, b).named("first");
  CHECK(refusal(parallel(a_to_b, flow(copy(a, c)))) == "accepted");
  CHECK(refusal(parallel(a_to_b, flow(copy(b.slice(9, 1), c.slice(0, 1)).named("second")))) ==
        Contains("copy \"second\""));
  CHECK(refusal(parallel(flow(fill(a, v)), repeat(2, assign(v, 1)))) == Contains("order them with >>"));
}

TEST_CASE("a break_if in a flow with no loop to leave is refused") {
  const flow leave = break_if(true);
  CHECK(refusal(leave) == Contains("no loop for it to leave"));
  CHECK(refusal(repeat(2, parallel(leave, flow()))) == Contains("no loop for it to leave"));
  CHECK(refusal(repeat(2, leave)) == "accepted");
}

TEST_CASE("a function object that has not opted in is refused on the CPU" * cpu_only()) {
  CHECK(refusal(each(inout(buffer<int>(cpu(), 1)), unmarked{})) == Contains("runs_on_cpu = true"));
}

TEST_CASE("memory that the device cannot use is refused" * gpu_only() * uninstrumented()) {
  std::vector<int> pageable(10);
  const buffer<int> a(gpu(), 10);
  CHECK(refusal(each(inout(a), in(view(pageable)), add_into{})) ==
        Contains("pageable host memory, which a GPU cannot reach"));
  CHECK(refusal(repeat(2, copy(a, view(pageable)))) == Contains("use a pinned_buffer"));
  CHECK(refusal(copy(a, buffer<int>(cpu(), 10))) == Contains("buffer or var of cpu"));
  CHECK(refusal(fill(a, var<int>(cpu()))) == Contains("buffer or var of cpu"));
  CHECK_ERROR(static_cast<void>(compile(cpu(), fill(view(a.data(), 10), 1))), usage_error, "another device");
  CHECK_ERROR(gpu(gpu_count()), usage_error, "there is no gpu(");
}
