#include "harness/weft_variants.hpp"

#include "runtime/launch/program_state.hpp"

#include <weft/runtime/devices.hpp>
#include <weft/runtime/program.hpp>

#include <cstdio>
#include <utility>

namespace bench {
namespace {

using namespace weft;

/// The default plan with no way to cancel a loop or to watch it, which shows what those cost.
program compile_without_checks(const flow& work) {
  using namespace detail;
  const target description = runtime_of(gpu()).describe();
  plan lowered = make_plan(syntax_of(work), description, {}, [](std::string_view pass, ir& lowering) {
    if (pass == "check_parallel")
      for_each_graph_body(lowering.nodes, [](body& nodes) {
        std::erase_if(nodes, [](const node& one) { return one.is<end_iteration_node>(); });
      });
  });
  return in_context(gpu_context::of_caller(0), [&] {
    std::vector<assembled_kernel> kernels = assemble(print_kernels(lowered, description));
    return program(std::make_shared<program_state>(
        description, loaded_plan(gpu(), std::move(lowered), std::move(kernels)), compile_options{}, 0));
  });
}

} // namespace

void measure_flow(trial& current, workload& problem, const flow& work, const hooks& around,
                  const std::function<void(const run_report&)>& report) {
  const auto measure = [&](const std::string& name, const program& compiled) {
    if (current.asked().explain && name == "weft")
      std::fprintf(stderr, "%s", compiled.explain().c_str());
    const auto run = [&] {
      const launch_handle launch = compiled.launch(current.stream());
      if (report)
        report(launch.wait());
    };
    current.measure(name, problem, run, around);
  };
  std::vector<std::pair<std::string, compile_options>> variants{{"weft", {}}};
  if (!problem.is_batch())
    variants.emplace_back("weft_unoptimised", compile_options::unoptimised());
  if (current.asked().forms && !problem.is_batch())
    variants.insert(
        variants.end(),
        {{"weft_off_chip", {.arrays_on_chip = false}},
         {"weft_one_block", {.loops = loop_form::one_block}},
         {"weft_cluster", {.loops = loop_form::cluster}},
         {"weft_grid", {.loops = loop_form::grid}},
         {"weft_unrolled", {.loops = loop_form::unrolled, .branches = branch_form::guarded}},
         {"weft_conditional", {.loops = loop_form::conditional, .branches = branch_form::conditional}}});

  for (const auto& [name, chosen] : variants) {
    // A few multiprocessors would take minutes over a large problem.
    const bool narrow = chosen.loops == loop_form::one_block || chosen.loops == loop_form::cluster;
    if (current.wants(name) && (!narrow || problem.elements() <= 1 << 18))
      measure(name, compile(gpu(), work, chosen));
  }
  if (current.asked().forms && current.wants("weft_no_checks"))
    measure("weft_no_checks", compile_without_checks(work));
}

void measure_compiling(trial& current, workload& problem, const std::function<flow(int)>& make,
                       const std::function<void(const program&)>& solve) {
  // A loop's bound goes into the text of its kernel.
  int extra = 0;
  for (const bool is_new : {true, false}) {
    flow made;
    std::vector<program> compiled;
    current.measure(is_new ? "new_kernel" : "known_kernel", problem,
                    [&] { compiled.push_back(compile(gpu(), made)); },
                    {.before = [&] { made = make(is_new ? ++extra : extra); },
                     .after = [&] { solve(std::exchange(compiled, {}).front()); }});
  }
}

} // namespace bench
