// One workflow gets one plan, however it is written and wherever its steps are compiled.
#include "dsl/spelling/parts.hpp"
#include "lowering/ir/print_ir.hpp"
#include "support/assembly.hpp"

#include <functional>

using namespace weft;
using namespace weft::testing;
using doctest::Contains;

namespace {

constexpr index_t length = 4096;
constexpr int columns = 4;

/// Each pass smooths one column of `basis`, and adds a multiple of the result to the next.
struct problem {
  explicit problem(device where) : basis(where, columns * length), w(where, length), h(where), k(where) {}

  flow as_expression() const {
    const auto current = basis.slice(k * length, length);
    const auto next = basis.slice((k + 1) * length, length);
    return repeat(columns - 1,
                  each(out(w), position, reads(current),
                       [] WEFT_FN(double& y, index_t i, span<const double> x) {
                         y = (x[i] + x[x.size() - 1 - i]) / 8;
                       }) >>
                      reduce(
                          h, [] WEFT_FN(double x, double y) { return x + y; }, 0.0, in(w), in(current),
                          [] WEFT_FN(double x, double y) { return x * y; }) >>
                      each(inout(next), h, in(w), [] WEFT_FN(double& y, double a, double x) { y += a * x; }))
        .counting(k);
  }

  array_ref<double> column(const scalar_like auto& number) const {
    return basis.slice(number * length, length);
  }

  flow from(const solver_parts& parts) const {
    return repeat(columns - 1, parts.smooth(w, column(k)) >> parts.dot(h, w, column(k)) >>
                                   parts.add_scaled(column(k + 1), h, w))
        .counting(k);
  }

  flow through_std_function(const solver_parts& parts) const {
    const std::vector<std::function<flow()>> steps{[&] { return parts.smooth(w, column(k)); },
                                                   [&] { return parts.dot(h, w, column(k)); },
                                                   [&] { return parts.add_scaled(column(k + 1), h, w); }};
    flow pass;
    for (const std::function<flow()>& step : steps)
      pass = pass >> step();
    return repeat(columns - 1, pass).counting(k);
  }

#if WEFT_HAS_COROUTINE_FLOWS
  flow awaited_pass(solver_parts parts) const {
    co_await parts.smooth(w, column(k));
    co_await parts.dot(h, w, column(k));
    co_await parts.add_scaled(column(k + 1), h, w);
  }
  flow awaited(solver_parts parts) const { co_await repeat(columns - 1, awaited_pass(parts)).counting(k); }
#endif

  /// The elements are powers of two, so no order of adding changes a bit.
  void check_result(const flow& work) const {
    under_each_setting(work, [&](const program& compiled) {
      basis.copy_from(tabulate<double>(columns * length, [](index_t i) { return i < length ? 0.125 : 0; }));
      compiled.run();
      CHECK(basis.to_host().back() == 0x1p23);
    });
  }

  buffer<double> basis;
  buffer<double> w;
  var<double> h;
  var<index_t> k;
};

std::string plan_of(const flow& work) { return print_ir(lowered(work).plan.program, false); }

doctest::String first_line_for(const solver_parts& parts) {
  const problem data(test_device());
  const std::string explained = compile(test_device(), data.from(parts)).explain();
  return explained.substr(0, explained.find('\n')).c_str();
}

} // namespace

TEST_CASE("every spelling has the plan of the expression" * cpu_only()) {
  const problem data(cpu());
  const lowered written(data.as_expression());
  CHECK(outline(written.graph) == "kernel");
  CHECK(written.explains("  fused with each 1"));

  const std::string wanted = plan_of(data.as_expression());
  CHECK(plan_of(data.from(other_file::parts())) == wanted);
  CHECK(plan_of(data.from(shared_library::parts())) == wanted);
  CHECK(plan_of(data.from(relocatable::parts())) == wanted);
  CHECK(plan_of(data.through_std_function(other_file::parts())) == wanted);
#if WEFT_HAS_COROUTINE_FLOWS
  CHECK(plan_of(data.awaited(other_file::parts())) == wanted);
#endif
}

TEST_CASE("steps from three builds share a kernel that spills nothing" * cpu_only()) {
  const problem data(cpu());
  const flow mixed = data.from({.smooth = other_file::parts().smooth,
                                .dot = shared_library::parts().dot,
                                .add_scaled = relocatable::parts().add_scaled});
  CHECK(plan_of(mixed) == plan_of(data.as_expression()));
  const std::vector<std::string> reports = assemble_all(mixed, {}, 90);
  REQUIRE(reports.size() == 1);
  CHECK(reports.front().c_str() == Contains(" 0 bytes spill stores"));
}

TEST_CASE("every build gives the same result, also one whose PTX cannot be used") {
  const problem data(test_device());
  data.check_result(data.as_expression());
  for (const solver_parts& parts : {other_file::parts(), shared_library::parts(), relocatable::parts(),
                                    no_ptx::parts(), debug_build::parts()})
    data.check_result(data.from(parts));
  data.check_result(data.from({.smooth = no_ptx::parts().smooth,
                               .dot = shared_library::parts().dot,
                               .add_scaled = relocatable::parts().add_scaled}));
}

TEST_CASE("explain opens with the flag that would let functions be pasted") {
  CHECK(first_line_for(no_ptx::parts()) == Contains("Add -gencode arch=compute_"));
  CHECK(first_line_for(debug_build::parts()) == Contains("Replace -G with -lineinfo"));
  CHECK(first_line_for(other_file::parts()) == Contains("repeat 1"));
}
