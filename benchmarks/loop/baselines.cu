#include "loop/problem.hpp"

#include "handwritten/kernel.hpp"
#include "handwritten/resident.hpp"

namespace bench::loop {
namespace {

struct progress {
  int remaining;
  int running;
  /// The second step writes `running`, so its blocks read this copy, made by the first.
  int was_running;
};

struct counted_arrays {
  arrays data;
  progress* state;
};

__device__ __forceinline__ void sweep(const float* from, float* to, int count) {
  for_each_index(count, [&](int i) { to[i] = smooth(from, i, count); });
}

__device__ void count_pass(progress& state, const pass_role& role, bool live) {
  end_pass(role, state.running, live && --state.remaining > 0);
}

__global__ void plain_step(const float* from, float* to, int count) { sweep(from, to, count); }

__global__ void test_count(progress* state, pass_role role) { count_pass(*state, role, true); }

__global__ void first_step(counted_arrays work, pass_role role) {
  await_previous_kernel(role.programmatic);
  const bool live = !role.guarded || work.state->running != 0;
  if (live)
    sweep(work.data.values, work.data.scratch, work.data.count);
  if (role.guarded && is_first_thread())
    work.state->was_running = live ? 1 : 0;
}

__global__ void second_step(counted_arrays work, pass_role role) {
  await_previous_kernel(role.programmatic);
  const bool live = !role.guarded || work.state->was_running != 0;
  if (live)
    sweep(work.data.scratch, work.data.values, work.data.count);
  if (is_first_thread())
    count_pass(*work.state, role, live);
}

template <scope Scope>
__global__ void __launch_bounds__(resident_threads) resident(counted_arrays work) {
  for (int remaining = work.state->remaining; remaining > 0; --remaining) {
    sweep(work.data.values, work.data.scratch, work.data.count);
    barrier<Scope>();
    sweep(work.data.scratch, work.data.values, work.data.count);
    barrier<Scope>();
  }
}

} // namespace

void measure_baselines(trial& current, problem& stencil) {
  cudaStream_t stream = current.stream();
  const arrays data = stencil.view();
  const launch_shape shape = shape_for(data.count);
  const device_array<progress> state(1);
  const counted_arrays work{.data = data, .state = state.data()};
  const progress start{.remaining = stencil.passes(), .running = 1, .was_running = 1};
  const hooks around{.before = [&] { state.upload({start}); }};

  const auto plain_pass = [&](pass_role role) {
    enqueue(stream, shape, plain_step, data.values, data.scratch, data.count);
    enqueue(stream, shape, plain_step, data.scratch, data.values, data.count);
    enqueue(stream, one_thread, test_count, work.state, role);
  };
  const auto folded_pass = [&](pass_role role) {
    for (const auto kernel : {first_step, second_step})
      enqueue(stream, with_early_start(shape, role.programmatic), kernel, work, role);
  };
  current.measure("host_loop", stencil, host_loop(stream, &work.state->running, folded_pass), around);
  current.measure("hand_plain", stencil, while_loop(stream, plain_pass), around);
  current.measure_best("hand_captured", stencil, captured_loops(stream, &work.state->running, folded_pass),
                       around);

  std::vector<form> forms = resident_forms(stream, data.count, work, resident<scope::block>,
                                           resident<scope::cluster>, resident<scope::grid>);
  forms.push_back({.name = "WHILE, test folded in", .run = while_loop(stream, folded_pass)});
  forms.push_back(unrolled_loop(stream, built_for_sm_90(address_of(second_step)), folded_pass));
  current.measure_best("hand_best", stencil, forms, around);
}

} // namespace bench::loop
