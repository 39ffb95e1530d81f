// Containers of flows, and batches that a .cpp file can write.
#include "support/assembly.hpp"

#include <array>
#include <list>

using namespace weft;
using namespace weft::testing;

TEST_CASE("a sequence takes a container, in its order") {
  const var<index_t> digits(test_device());
  std::list<flow> parts;
  for (const int digit : {3, 1, 4, 1, 5})
    parts.emplace_back(assign(digits, digits * 10 + digit));
  under_each_setting(assign(digits, 0) >> sequence(parts) >> sequence(std::vector<flow>{}),
                     [&](const program& ready) {
                       ready.run();
                       CHECK(digits.get() == 31415);
                     });
}

TEST_CASE("a parallel takes a container of any length") {
  for (const int length : {0, 1, 700}) {
    const buffer<int> results(test_device(), length);
    std::vector<flow> branches;
    branches.reserve(static_cast<std::size_t>(length));
    for (int branch = 0; branch < length; ++branch)
      branches.emplace_back(assign(results.slice(branch, 1)[0], branch));
    compile(test_device(), parallel(branches)).run();
    CHECK(results.to_host() == iota<int>(length));
  }
}

TEST_CASE("a container's break_if leaves the loop around its sequence") {
  const var<int> passes(test_device());
  const std::array tests{break_if(passes == 9), break_if(passes == 4)};
  compile(test_device(), repeat(20, sequence(tests)).counting(passes)).run();
  CHECK(passes.get() == 4);
}

TEST_CASE("a batch of scalar work needs no device code") {
  const device dev = test_device();
  const buffer<int> steps(dev, unless_instrumented(300, 12));
  const flow collatz = batched(steps.size(), [&](const var<index_t>& k) {
    const var<index_t> n(dev);
    const var<int> passes(dev);
    return assign(n, k + 1) >>
           loop_while(n != 1, assign(n, where(n % 2 == 0, n / 2, 3 * n + 1))).counting(passes) >>
           assign(steps[k], passes);
  });
  const auto expected = tabulate<int>(steps.size(), [](index_t k) {
    int passes = 0;
    for (index_t n = k + 1; n != 1; n = n % 2 == 0 ? n / 2 : 3 * n + 1)
      ++passes;
    return passes;
  });
  under_each_setting(collatz, [&](const program& ready) {
    steps.copy_from(std::vector<int>(expected.size()));
    ready.run();
    CHECK(steps.to_host() == expected);
  });
  // Its kernel has a conditional jump over nothing, which the assembler can crash on.
  if (!on_gpu())
    CHECK(!assemble_all(collatz, {}, 90).empty());
}
