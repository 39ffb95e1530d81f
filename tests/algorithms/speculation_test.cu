// Steps that may run in vain, so that a loop around them can be unrolled.
#include "support/lowered.hpp"

#include <weft/algorithms/scan.hpp>

using namespace weft;
using namespace weft::testing;

namespace {

struct add_last {
  static constexpr bool runs_on_cpu = true;
  WEFT_FN void operator()(index_t& value, weft::span<const index_t> sums) const { value += sums[1]; }
};

/// Each pass triples the values, if they are equal.
struct tripling {
  explicit tripling(device dev = test_device()) : values(dev, 2), sums(dev, 2), count(dev) {}

  auto add_up() const { return scan(values, sums); }
  flow pass() const { return add_up().speculative() >> each(inout(values), reads(sums), add_last{}); }

  buffer<index_t> values;
  buffer<index_t> sums;
  var<int> count;
};

/// More than a turn of an unrolled loop holds.
const int pass_counts = unless_instrumented(20, 10);

__global__ void count_runs(int* runs) { ++*runs; }

} // namespace

TEST_CASE_FIXTURE(tripling, "a speculative step changes nothing that its loop's passes work out") {
  const param<int> passes;
  under_each_setting(fill(values, 1) >> loop_while(count < passes, pass()).counting(count).named("triple"),
                     [&](const program& compiled) {
                       index_t power = 1;
                       for (int wanted = 0; wanted < pass_counts; ++wanted, power *= 3) {
                         CHECK(compiled.run(bind(passes, wanted)).passes("triple") == wanted);
                         CHECK(values.to_host() == std::vector{power, power});
                       }
                     });
}

TEST_CASE_FIXTURE(tripling, "a failure ends a loop around a speculative step") {
  under_each_setting(fill(values, 1) >> repeat(100, require(count < 3, "enough") >> pass()).counting(count),
                     [&](const program& compiled) {
                       CHECK_ERROR(compiled.run(), device_error, "enough");
                       CHECK(values.to_host() == std::vector<index_t>{27, 27});
                     });
}

TEST_CASE_FIXTURE(tripling, "a step that must not be speculative shows it on either device") {
  const param<int> passes;
  const auto total_after_no_pass = [&](const flow& body) {
    compile(test_device(), fill(sums, 1) >> repeat(passes, body), {.loops = loop_form::unrolled})
        .run(bind(passes, 0));
    return sums.to_host().back();
  };
  CHECK(total_after_no_pass(scan(sums, sums)) == 1);
  CHECK(total_after_no_pass(scan(sums, sums).speculative()) == 2);
}

TEST_CASE("a loop is unrolled around a speculative step with fixed operands, and a branch is not" *
          cpu_only()) {
  const tripling data(cpu());
  const auto bodies = [](const flow& work) {
    const std::string all = outline(lowered(work).graph);
    return all.substr(all.find('['));
  };
  // A short scan in a loop would be part of a generated kernel.
  const buffer<int> large(cpu(), 1 << 21);
  CHECK(bodies(loop_while(data.count, scan(large, large))) == "[graph kernel]");
  const std::string unrolled = bodies(loop_while(data.count, data.add_up().speculative()));
  CHECK(unrolled.starts_with("[graph kernel graph kernel"));
  CHECK(unrolled.find("if") == std::string::npos);

  CHECK(bodies(when(data.count, data.add_up().speculative())) == "[graph]");
  const auto from_count = scan_exclusive(data.values, data.sums, data.count).speculative();
  const auto explained = [&](const flow& body) {
    return explain(lowered(loop_while(data.count, body)).plan.program);
  };
  CHECK(explained(from_count).find("not unrolled") != std::string::npos);
  CHECK(explained(from_count).find(".speculative()") == std::string::npos);
  CHECK(explained(scan(large, large)).find(".speculative()") != std::string::npos);
}

TEST_CASE("a speculative kernel runs in vain for less than one turn of its unrolled loop" * gpu_only()) {
  const var<int> runs(gpu());
  const param<int> passes;
  under_each_setting(assign(runs, 0) >>
                         repeat(passes, launch_kernel(count_runs, {}, runs).declared().speculative()),
                     [&](const program& compiled) {
                       for (int wanted = 0; wanted < pass_counts; ++wanted) {
                         compiled.run(bind(passes, wanted));
                         CHECK(runs.get() >= wanted);
                         CHECK(runs.get() <= wanted + 7);
                       }
                     });
}
