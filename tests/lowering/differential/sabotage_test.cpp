// The differential test is worth only what it can catch. Each case breaks the plan in one place, as a faulty
// pass would. They run on the CPU, whose shuffled order makes a race show, and show again on every run.
#include "lowering/differential/generator.hpp"
#include "lowering/differential/trial.hpp"
#include "lowering/plan.hpp"
#include "runtime/launch/program_state.hpp"
#include "support/harness.hpp"

using namespace weft;
using namespace weft::detail;
using namespace weft::differential;
using weft::testing::cpu_only;

namespace {

/// One way to break a program. Using it spoils any others that were found with it.
using damage = std::function<void()>;

struct sabotage {
  std::string_view after_pass;
  compile_options options;
  std::function<std::vector<damage>(ir&)> find;
};

compiler sabotaged(const sabotage& how, std::uint64_t seed) {
  return [&how, seed](const flow& work) {
    compile_options options = how.options;
    options.shuffle_seed = seed + 1;
    const target description = runtime_of(cpu()).describe();
    plan broken = make_plan(syntax_of(work), description, options, [&](std::string_view pass, ir& lowered) {
      if (pass != how.after_pass)
        return;
      if (const std::vector<damage> choices = how.find(lowered); !choices.empty())
        choices[seed % choices.size()]();
    });
    return program(
        std::make_shared<program_state>(description, loaded_plan(cpu(), std::move(broken)), options, 0));
  };
}

/// The damage has to be caught many times over, in programs that are right without it.
void check_caught(const sabotage& how) {
  const int wanted = 10;
  const profile tame{.sizes = {{.weight = 1, .smallest = 300, .largest = 6000}}, .device_addresses = false};
  const sabotage harmless{.after_pass = {}, .options = how.options, .find = {}};
  workspace place(cpu());
  int caught = 0;
  for (std::uint64_t seed = 0; seed < 2000 && caught < wanted; ++seed) {
    const script source = generate(seed, tame);
    const verdict result = run_trial(source, place, sabotaged(how, seed));
    if (result.difference.empty() || result.threw)
      continue;
    INFO("seed: ", seed);
    CHECK(run_trial(source, place, sabotaged(harmless, seed)).difference == "");
    ++caught;
  }
  CHECK(caught == wanted);
}

template <class Visit>
void for_each_body(ir& lowered, const Visit& visit) {
  visit(lowered.nodes);
  for_each_node(lowered.nodes, [&](node& holder) {
    for (body& inner : bodies_of(holder))
      visit(inner);
  });
}

std::vector<damage> syncs_before_loops(ir& lowered) {
  std::vector<damage> found;
  for_each_body(lowered, [&](body& nodes) {
    for (auto at = nodes.begin(); at != nodes.end() && at + 1 != nodes.end(); ++at)
      if (at->is<sync_node>() && at[1].is<parallel_loop>())
        found.emplace_back([&nodes, at] { nodes.erase(at); });
  });
  return found;
}

std::vector<damage> edges_between_steps(ir& lowered) {
  std::vector<damage> found;
  for_each_graph_body(lowered.nodes, [&](body& nodes) {
    for (node& later : nodes)
      for (const int earlier : later.place.after)
        if (holds<parallel_loop>(later) && holds<parallel_loop>(nodes[earlier]))
          found.emplace_back([&later, earlier] { std::erase(later.place.after, earlier); });
  });
  return found;
}

std::vector<damage> guards_after_failures(ir& lowered) {
  std::vector<damage> found;
  for_each_node(lowered.nodes, [&](node& step) {
    if (step.is<parallel_loop>() && step.stops.watched != 0)
      found.emplace_back([&step] { step.stops.watched = 0; });
  });
  return found;
}

std::vector<damage> predicates_of_loops(ir& lowered) {
  std::vector<damage> found;
  for_each_node(lowered.nodes, [&](node& step) {
    if (step.is<parallel_loop>() && step.predicate)
      found.emplace_back([&step] { step.predicate.reset(); });
  });
  return found;
}

std::vector<damage> guards_after_breaks(ir& lowered) {
  std::vector<damage> found;
  for_each_body(lowered, [&](body& nodes) {
    for (auto at = nodes.begin(); at != nodes.end(); ++at)
      if (at->is<branch_node>() && lowered.statements[at->statement].source->kind == syntax_kind::break_if)
        found.emplace_back([&nodes, at] {
          const body guarded = bodies_of(*at).front();
          nodes.insert(nodes.erase(at), guarded.begin(), guarded.end());
        });
  });
  return found;
}

std::vector<damage> undeclared_accesses(ir& lowered) {
  return {[&lowered] {
    for_each_node(lowered.nodes, [](node& step) {
      change_operands(step, {.calls = [](function_call& call, statement_id /*owner*/) {
                        call.opaque = false;
                        std::erase_if(call.memory, [](const memory_access& used) {
                          return used.source != access_source::declared;
                        });
                      }});
    });
  }};
}

std::vector<damage> write_backs(ir& lowered) {
  std::vector<damage> found;
  for_each_node(lowered.nodes, [&](node& one) {
    if (auto* const region = one.as<region_node>())
      for (chip_array& kept : region->on_chip)
        found.emplace_back([&kept] { kept.written /= 2; });
  });
  return found;
}

} // namespace

TEST_CASE("an array that is not written back whole is caught" * cpu_only()) {
  check_caught({.after_pass = "place_arrays", .options = {.loops = loop_form::grid}, .find = write_backs});
}

TEST_CASE("a barrier missing from a resident kernel is caught" * cpu_only()) {
  check_caught(
      {.after_pass = "place_syncs", .options = {.loops = loop_form::grid}, .find = syncs_before_loops});
}

TEST_CASE("a missing edge is caught" * cpu_only()) {
  check_caught({.after_pass = "order_nodes",
                .options = {.loops = loop_form::conditional},
                .find = edges_between_steps});
}

TEST_CASE("a step that is not guarded against an earlier failure is caught" * cpu_only()) {
  check_caught({.after_pass = "guard_stops",
                .options = compile_options::unoptimised(),
                .find = guards_after_failures});
}

TEST_CASE("steps that are not guarded against a break_if are caught" * cpu_only()) {
  check_caught({.after_pass = "check_parallel", .options = {}, .find = guards_after_breaks});
}

TEST_CASE("a guard missing from an arm or an unrolled pass is caught" * cpu_only()) {
  check_caught({.after_pass = "unroll_loops",
                .options = {.loops = loop_form::unrolled, .branches = branch_form::guarded},
                .find = predicates_of_loops});
}

TEST_CASE("a pointer that the plan overlooks is caught" * cpu_only()) {
  check_caught({.after_pass = "examine_functions",
                .options = {.loops = loop_form::grid},
                .find = undeclared_accesses});
}
