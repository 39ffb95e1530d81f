#include "long_program/cases.hpp"

#include "handwritten/graph.hpp"
#include "lowering/graph/node_parameters.hpp"
#include "runtime/launch/runtime_of.hpp"

#include <weft/weft.hpp>

#include <deque>
#include <optional>

namespace bench::long_program {
namespace {

using namespace weft;

constexpr int length = 4096;

/// It reads another element than its own, so that no two steps fuse.
struct follow_first {
  __device__ void operator()(int& to, span<const int> from) const { to = from[0] + 1; }
};

__global__ void increment(int* count) { ++*count; }

/// Each variant reports how many steps it has found in what it made.
class problem final : public workload {
public:
  using workload::workload;

  void reset() override { steps = 0; }
  void check() const override { require_equal(std::vector{steps}, std::vector{size}); }

  int steps = 0;
};

void measure_instantiation(trial& current, problem& chained) {
  const buffer<int> count(gpu(), 1);
  cudaGraph_t made = nullptr;
  check_cuda(cudaGraphCreate(&made, 0));
  const owned<cudaGraph_t, cudaGraphDestroy> source(made);
  chain nodes(made);
  for (int step = 0; step < chained.size; ++step)
    nodes.add_kernel(one_thread, increment, count.data());

  cudaGraphExec_t executable = nullptr;
  const auto run_once = [&] {
    const owned<cudaGraphExec_t, cudaGraphExecDestroy> owner(executable);
    count.copy_from({0});
    check_cuda(cudaGraphLaunch(executable, current.stream()));
    check_cuda(cudaStreamSynchronize(current.stream()));
    chained.steps = count.to_host().front();
  };
  current.measure("instantiate", chained, [&] { check_cuda(cudaGraphInstantiate(&executable, made)); },
                  {.after = run_once});
}

/// `work` adds the problem's size to `count`.
void measure_compile(trial& current, int size, const flow& work, const var<int>& count) {
  problem counted(size);
  for (const auto& [name, chosen] : {std::pair{"weft", compile_options{}},
                                     std::pair{"weft_unoptimised", compile_options::unoptimised()}}) {
    std::optional<program> compiled;
    const auto run_once = [&] {
      count.set(0);
      compiled->run();
      compiled.reset();
      counted.steps = count.get();
    };
    current.measure(name, counted, [&] { compiled = compile(gpu(), work, chosen); }, {.after = run_once});
  }
}

flow add_to(const var<int>& count, int amount) { return assign(count, count + amount); }

} // namespace

void measure_nesting(trial& current, const input& given) {
  const var<int> count(gpu());
  flow all;
  for (int level = 0; level < given.size; ++level)
    all = repeat(1, add_to(count, 1) >> all);
  measure_compile(current, given.size, all, count);
}

void measure_arms(trial& current, const input& given) {
  using namespace detail;
  const var<int> count(gpu());
  // Written with on<...>, each size would be a type of its own.
  std::deque<match_key> keys;
  std::deque<untyped_arm> arms;
  std::vector<const untyped_arm*> listed;
  for (int arm = 1; arm <= given.size; ++arm)
    listed.push_back(
        &arms.emplace_back(untyped_arm{add_to(count, arm), {&keys.emplace_back(key_of(arm)), 1}, {}}));
  const var<int> key(gpu(), given.size);
  measure_compile(current, given.size, flow(make_match(to_value(key), listed)), count);
}

void measure_lowering(trial& current, const input& given) {
  problem chained(given.size);
  const std::vector arrays{buffer<int>(gpu(), length), buffer<int>(gpu(), length)};
  flow all = fill(arrays[0], 0);
  for (int step = 0; step < given.size; ++step)
    all = all >> each(out(arrays[1 - step % 2]), reads(arrays[step % 2]), follow_first{});

  for (const auto& [name, chosen] : {std::pair{"weft", compile_options{}},
                                     std::pair{"weft_unoptimised", compile_options::unoptimised()}}) {
    std::optional<detail::plan> lowered;
    const auto lower = [&] {
      const detail::target description = detail::runtime_of(gpu()).describe();
      lowered = detail::make_plan(syntax_of(all), description, chosen);
      detail::describe_graph(*lowered, description, {});
      print_kernels(*lowered, description);
    };
    const auto count_steps = [&] {
      for_each_node(lowered->program.nodes, [&](const detail::node& inner) {
        chained.steps += inner.is<detail::parallel_loop>() && inner.statement != 0 ? 1 : 0;
      });
      lowered.reset();
    };
    current.measure(name, chained, lower, {.after = count_steps});
  }

  std::optional<program> compiled;
  const auto run_once = [&] {
    compiled->run();
    compiled.reset();
    chained.steps = arrays[given.size % 2].to_host().back();
  };
  current.measure("weft_compile", chained, [&] { compiled = compile(gpu(), all); }, {.after = run_once});
  measure_instantiation(current, chained);
}

} // namespace bench::long_program
