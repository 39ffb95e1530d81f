#include "support/workflows.hpp"

#include <chrono>
#include <functional>

using namespace weft;
using namespace weft::testing;

namespace {

struct add_to_source {
  static constexpr bool runs_on_cpu = true;
  WEFT_FN void operator()(int& to, int from, int amount) const { to = from + amount; }
};

flow add(const array_ref<int>& to, const array_ref<const int>& from, const param<int>& amount) {
  return each(out(to), in(from), amount, add_to_source{});
}

/// Two slots and a param, and a program that adds the param to one slot and writes the other.
struct adder {
  slot<const int> source{5003};
  slot<int> target{5003};
  param<int> amount;
  flow work = add(target, source, amount);
  program compiled = compile(test_device(), work);
};

buffer<int> counting(index_t size) { return {test_device(), iota<int>(size)}; }

struct alignas(16) wide {
  char tag;
  double parts[3];
};

} // namespace

TEST_CASE_FIXTURE(adder, "a slot takes arrays of any size up to its maximum, at any offset") {
  under_each_setting(work, [&](const program& adding) {
    for (const int size : {5003, 0, 1, 33, 1000}) {
      const buffer<int> from = counting(size + 1);
      const buffer<int> to(test_device(), size + 1);
      adding.run(bind(source, from.slice(1, size)), bind(amount, size), bind(target, view(to.data(), size)));
      std::vector<int> expected = iota<int>(size, size + 1);
      expected.push_back(0);
      CHECK(to.to_host() == expected);
    }
  });
}

TEST_CASE_FIXTURE(adder, "each queued launch sees its own values, also when the ring of records wraps") {
  const int launches = 200;
  const buffer<int> from = counting(launches);
  const pinned_buffer<int> to(test_device(), launches);
  std::vector<launch_handle> handles;
  for (int index = 0; index < launches; ++index) {
    std::vector<launch_binding> given{bind(source, from.slice(index, 1)), bind(target, to.slice(index, 1))};
    amount.set(index);
    if (index % 2 == 1)
      given.push_back(bind(amount, 1000));
    handles.push_back(compiled.launch(given));
  }
  for (const launch_handle& handle : handles)
    CHECK(handle.wait().outcome == run_outcome::completed);
  CHECK(to.to_host() == tabulate<int>(launches, [](index_t i) { return i + (i % 2 == 1 ? 1000 : i); }));
  CHECK(amount.get() == launches - 1);
}

TEST_CASE("params and a slot's size, elements and slices steer control flow") {
  const slot<int> values(100);
  const param<int> passes(3);
  const param<bool> enabled(true);
  const param<wide> given;
  const var<wide> kept(test_device());
  const var<index_t> size(test_device());
  const auto work = assign(kept, given) >> assign(size, values.size()) >>
                    when(enabled, repeat(passes, assign(values[0], values[0] + values.slice(2, 2)[1])));
  under_each_setting(work, [&](const program& compiled) {
    const buffer<int> a = counting(7);
    compiled.run(bind(values, a), bind(given, wide{.tag = 'x', .parts = {1, 2, 3}}));
    CHECK(a.to_host().front() == 9);
    CHECK(size.get() == 7);
    CHECK(kept.get().tag == 'x');
    CHECK(kept.get().parts[2] == 3);
    const launch_binding zero = bind(given, wide{});
    compiled.run(bind(values, a), zero, bind(passes, 10));
    compiled.run(bind(values, a), zero, bind(enabled, false));
    CHECK(a.to_host().front() == 39);
    CHECK_ERROR(compiled.run(bind(values, a.slice(0, 3)), zero), device_error, "slice(2, 2)");
  });
}

TEST_CASE_FIXTURE(adder, "a launch with wrong bindings is refused, and the next one runs") {
  const buffer<int> from = counting(10);
  const buffer<int> to(test_device(), 10);
  const launch_binding input = bind(source, from);
  const launch_binding output = bind(target, to);
  CHECK_ERROR(compiled.run(input, output), usage_error, "has no value");
  CHECK_ERROR(amount.get(), usage_error, "the param declared at binding_test.cu:");
  amount.set(1);
  CHECK_ERROR(compiled.run(input), usage_error, "is not bound");
  CHECK_ERROR(compiled.run(input, output, input), usage_error, "bound twice");
  CHECK_ERROR(compiled.run(input, output, bind(param<int>(), 1)), usage_error, "no step of this program");
  CHECK_ERROR(compiled.run(input, bind(target, to.slice(0, 9))), device_error, "elements");
  CHECK(to.to_host() == std::vector<int>(10));
  compiled.run(input, output);
  CHECK(to.to_host() == iota<int>(10, 1));
  CHECK_ERROR(compiled.run(), usage_error, "is not bound");
}

TEST_CASE("bind refuses an array that cannot stand in the slot") {
  const slot<int> few(4);
  const buffer<int> a = counting(5);
  auto* const askew = reinterpret_cast<int*>(reinterpret_cast<char*>(a.data()) + 1);
  CHECK_ERROR(static_cast<void>(bind(few, a)), usage_error, "at most 4 elements, and was given 5");
  CHECK_ERROR(static_cast<void>(bind(few, view(askew, 2))), usage_error, "not aligned to 4 bytes");
  CHECK_ERROR(static_cast<void>(bind(few, slot<int>(2))), usage_error, "cannot be bound to a slot");
  CHECK_ERROR(slot<int>(-1), usage_error, "cannot hold -1");
}

TEST_CASE_FIXTURE(adder, "a slot may overlap another slot or a named array only if neither is written") {
  const buffer<int> all = counting(60);
  const auto part = [&](int offset) { return all.slice(offset, 10); };
  const slot<const int> second(10);
  amount.set(100);
  const program three = compile(test_device(), work >> add(part(10), part(30), amount).named("fixed") >>
                                                   add(part(10), second, amount));
  const auto run = [&](int from, int to, int second_from) {
    three.run(bind(source, part(from)), bind(target, part(to)), bind(second, part(second_from)));
  };
  CHECK_ERROR(run(40, 49, 0), usage_error, "bound to memory that overlaps, and one is written");
  CHECK_ERROR(run(40, 40, 0), usage_error, "bound to memory that overlaps, and one is written");
  CHECK_ERROR(run(1, 50, 0), usage_error, "overlaps an array of each");
  CHECK_ERROR(run(19, 50, 0), usage_error, "overlaps an array of each");
  CHECK_ERROR(run(0, 21, 0), usage_error, "\"fixed\"");
  CHECK(all.to_host() == iota<int>(60));
  run(30, 20, 30);
  CHECK(all.to_host()[20] == 130);
  run(0, 40, 0);
  CHECK(all.to_host()[49] == 109);
}

TEST_CASE_FIXTURE(adder, "a launch keeps a bound buffer alive until it is known to have ended") {
  const buffer<int> to(test_device(), 5003);
  std::weak_ptr<const detail::storage> memory;
  const auto launch = [&] {
    const buffer<int> from = counting(5003);
    memory = value_of(from)->memory;
    return compiled.launch(bind(source, from), bind(target, to), bind(amount, 2));
  };
  const launch_handle awaited = launch();
  CHECK_FALSE(memory.expired());
  awaited.wait();
  CHECK(memory.expired());
  CHECK(to.to_host() == iota<int>(5003, 2));

  REQUIRE(launch().wait_for(std::chrono::seconds(60)));
  const std::weak_ptr<const detail::storage> forgotten = memory;
  launch().wait();
  CHECK(forgotten.expired());
}

TEST_CASE_FIXTURE(adder, "bind is weft's also where std::bind is visible") {
  using namespace std;
  [[maybe_unused]] const std::vector<int> elements;
  static_assert(is_same_v<decltype(bind(amount, 1)), launch_binding>);
  static_assert(is_same_v<decltype(bind(std::as_const(amount), elements[0])), launch_binding>);
  static_assert(is_same_v<decltype(bind(source, view(elements))), launch_binding>);
  CHECK(bind(negate<>{}, 1)() == -1); // NOLINT(modernize-avoid-bind): that it is still found is the point.
}

TEST_CASE_FIXTURE(adder, "memory that the GPU cannot reach is refused" * gpu_only()) {
  std::vector<int> pageable(10);
  const buffer<int> to(gpu(), 10);
  amount.set(0);
  CHECK_ERROR(compiled.run(bind(source, view(pageable)), bind(target, to)), usage_error, "pageable");
  CHECK_ERROR(compiled.run(bind(source, buffer<int>(cpu(), 10)), bind(target, to)), usage_error,
              "a buffer of cpu");
  CHECK_ERROR(compile(cpu(), work).run(bind(source, view(to.data(), 10)), bind(target, view(pageable))),
              usage_error, "another device");
}
