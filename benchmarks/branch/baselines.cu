#include "branch/problem.hpp"

#include "handwritten/graph.hpp"
#include "handwritten/kernel.hpp"
#include "handwritten/resident.hpp"

namespace bench::branch {
namespace {

/// An arm overwrites the element that chose it, so each condition is saved before any block of it starts.
struct decided_array {
  array data;
  /// One for each branch, and a spare for the last arm to write.
  int* decisions;
};

__device__ int decide(const array& data, int branch) {
  return data.values[watched(branch, data.count)] > threshold ? 1 : 0;
}

__global__ void set_condition(array data, int branch, cudaGraphConditionalHandle handle) {
  cudaGraphSetConditional(handle, decide(data, branch));
}

__global__ void save_decision(array data, int branch, int* decision) { *decision = decide(data, branch); }

__global__ void run_if_arm(array data) {
  for_each_index(data.count, [&](int i) { data.values[i] = if_arm(data.values[i]); });
}

__global__ void run_else_arm(array data) {
  for_each_index(data.count, [&](int i) { data.values[i] = else_arm(data.values[i]); });
}

/// The thread that writes the next watched element also makes the next decision.
__device__ __forceinline__ void take_branch(const decided_array& work, int branch) {
  const bool taken = work.decisions[branch] != 0;
  const int next_watched = watched(branch + 1, work.data.count);
  for_each_index(work.data.count, [&](int i) {
    const float before = work.data.values[i];
    const float after = taken ? if_arm(before) : else_arm(before);
    work.data.values[i] = after;
    if (i == next_watched)
      work.decisions[branch + 1] = after > threshold ? 1 : 0;
  });
}

__global__ void run_either_arm(decided_array work, int branch, bool programmatic) {
  await_previous_kernel(programmatic);
  take_branch(work, branch);
}

template <scope Scope>
__global__ void __launch_bounds__(resident_threads) resident(decided_array work) {
  if (is_first_thread())
    work.decisions[0] = decide(work.data, 0);
  for (int branch = 0; branch < branches; ++branch) {
    barrier<Scope>();
    take_branch(work, branch);
  }
}

action branch_on_host(cudaStream_t stream, decided_array work) {
  return [=, shape = shape_for(work.data.count), taken = reader_of(stream, work.decisions)] {
    for (int branch = 0; branch < branches; ++branch) {
      enqueue(stream, one_thread, save_decision, work.data, branch, work.decisions);
      enqueue(stream, shape, taken() != 0 ? run_if_arm : run_else_arm, work.data);
    }
  };
}

action conditional_nodes(cudaStream_t stream, array data) {
  const launch_shape shape = shape_for(data.count);
  return graph_launcher(stream, [&](chain& root) {
    for (int branch = 0; branch < branches; ++branch) {
      const cudaGraphConditionalHandle handle = root.make_handle();
      root.add_kernel(one_thread, set_condition, data, branch, handle);
      std::vector<chain> arms = root.add_conditional(handle, cudaGraphCondTypeIf, 2);
      arms[0].add_kernel(shape, run_if_arm, data);
      arms[1].add_kernel(shape, run_else_arm, data);
    }
  });
}

action kernel_per_branch(cudaStream_t stream, decided_array work, bool programmatic) {
  const launch_shape shape = with_early_start(shape_for(work.data.count), programmatic);
  return captured(stream, [&] {
    enqueue(stream, one_thread, save_decision, work.data, 0, work.decisions);
    for (int branch = 0; branch < branches; ++branch)
      enqueue(stream, shape, run_either_arm, work, branch, programmatic);
  });
}

} // namespace

void measure_baselines(trial& current, problem& choices) {
  cudaStream_t stream = current.stream();
  const device_array<int> decisions(branches + 1);
  const decided_array work{.data = choices.view(), .decisions = decisions.data()};
  // Every run makes the same decisions, so ones left over would hide a missing barrier.
  const hooks around{.before = [&] { decisions.clear(); }};

  current.measure("host_loop", choices, branch_on_host(stream, work), around);
  current.measure("hand_plain", choices, conditional_nodes(stream, work.data));
  current.measure("hand_captured", choices, kernel_per_branch(stream, work, false), around);

  std::vector<form> forms = resident_forms(stream, work.data.count, work, resident<scope::block>,
                                           resident<scope::cluster>, resident<scope::grid>);
  forms.push_back({.name = "one kernel a branch",
                   .run = kernel_per_branch(stream, work, built_for_sm_90(address_of(run_either_arm)))});
  current.measure_best("hand_best", choices, forms, around);
}

} // namespace bench::branch
