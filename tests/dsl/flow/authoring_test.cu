#include "support/add_amount.hpp"
#include "support/lowered.hpp"
#include "support/workflows.hpp"

using namespace weft;
using namespace weft::testing;

namespace {

flow raise_by(const buffer<int>& values, int amount) { co_await each(inout(values), amount, add_amount{}); }

flow raise_by_key(const buffer<int>& values, const var<int>& key) {
  co_await match(key, on<0>(raise_by(values, 1)), on<1, 2>(raise_by(values, 10)))
      .otherwise(raise_by(values, 100));
  co_await break_if(key == 3);
  co_await raise_by(values, 1000);
}

/// Its lambda is a temporary of the co_await, and nvcc's host side of it owns memory.
flow scale_by(const buffer<int>& values, int factor) {
  co_await each(inout(values), [factor] WEFT_FN(int& x) { x *= factor; });
}

/// Each pass adds to the elements what the first of them was when the pass began, twice.
flow triple(const buffer<int>& values) {
  const var<int> first = co_await let(values[0]);
  co_await each(inout(values), first, add_amount{});
  co_await each(inout(values), first, add_amount{});
}

flow_of<var<int>> first_of(const array_ref<int>& values) { return let(values[0]); }

flow fused_pair(const buffer<int>& values, const var<int>& total) {
  co_await (each(inout(values), 1, add_amount{}) >> sum(total, in(values)));
}

} // namespace

TEST_CASE("flows are the arms of a match, and break out of the loop whose body they are") {
  const buffer<int> values(test_device(), 3000);
  const var<int> key(test_device());
  const flow work = repeat(9, raise_by_key(values, key)).counting(key).named("keys") >> scale_by(values, 2);
  under_each_setting(work, [&](const program& compiled) {
    values.copy_from(std::vector<int>(3000));
    CHECK(compiled.run().passes("keys") == 3);
    CHECK(values.to_host() == std::vector<int>(3000, 2 * 3121));
  });
}

TEST_CASE("let sets its var each time control passes, and not when its scalar changes") {
  const buffer<int> values(test_device(), 3000);
  under_each_setting(repeat(4, triple(values)), [&](const program& compiled) {
    values.copy_from(std::vector<int>(3000, 1));
    compiled.run();
    CHECK(values.to_host() == std::vector<int>(3000, 81));
  });
}

TEST_CASE("let with a device sets a literal again at each launch") {
  const buffer<int> values(test_device(), {5});
  const auto start = let(test_device(), 7).named("start");
  const program compiled = compile(test_device(), start >> each(inout(values), start.value(), add_amount{}));
  compiled.run();
  start.value().set(100);
  compiled.run();
  CHECK(values.to_host() == std::vector{19});
}

TEST_CASE("let finds its device through a slice, and asks for one where only a view is named") {
  const buffer<int> values(test_device(), {4, 5, 6});
  const var<index_t> offset(test_device(), 2);
  const flow_of<var<int>> last = first_of(values.slice(offset, 1));
  compile(test_device(), last).run();
  CHECK(last.value().get() == 6);

  const auto viewed = view(values.data(), 3);
  CHECK_ERROR(first_of(viewed).value(), usage_error, "write let(device, scalar)");
  const auto second = let(test_device(), viewed[1]);
  compile(test_device(), second).run();
  CHECK(second.value().get() == 5);
}

TEST_CASE("an awaited expression keeps its fusion, and steps awaited one at a time fuse too" * cpu_only()) {
  const buffer<int> values(cpu(), 5000);
  const var<int> total(cpu());
  CHECK(outline(lowered(fused_pair(values, total)).graph) == "kernel");
  CHECK(outline(lowered(repeat(5, fused_pair(values, total))).graph) == "kernel");
  CHECK(outline(lowered(raise_by(values, 1) >> raise_by(values, 2)).graph) == "kernel");
  const lowered awaited(loop_while(total * 2 < 9, raise_by(values, 1) >> scale_by(values, 2)));
  CHECK(outline(awaited.graph) == "kernel");
  CHECK(awaited.explains("  fused with each 1"));
}

TEST_CASE("a flow keeps alive the buffers that were its coroutine's locals") {
  const flow_of<buffer<int>> work = []() -> flow_of<buffer<int>> {
    const buffer<int> local(test_device(), {1, 2, 3});
    const buffer<int> result(test_device(), {10, 20});
    co_await raise_by(local, 4);
    co_await each(inout(result), co_await first_of(local), add_amount{});
    co_return result;
  }();
  compile(test_device(), work).run();
  CHECK(work.value().to_host() == std::vector{15, 25});
}
