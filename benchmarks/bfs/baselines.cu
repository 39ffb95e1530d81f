#include "bfs/visit.hpp"
#include "handwritten/kernel.hpp"
#include "handwritten/resident.hpp"

namespace bench::bfs {
namespace {

struct progress {
  int level;
  int running;
  /// This level's and the next's. The resident kernel rotates through all three, so that it can clear one
  /// while the others are in use, and needs only one barrier a level.
  int sizes[3];
  unsigned finished_blocks;
};

struct tracked_search {
  search data;
  progress* state;
};

/// The two queues change roles with each level, so nothing is copied.
__device__ __forceinline__ void expand(const search& data, int level, int size, int& next_size) {
  const bool even = level % 2 == 0;
  const int* from = even ? data.frontier : data.next_frontier;
  int* to = even ? data.next_frontier : data.frontier;
  for_each_index(size, [&](int i) {
    visit_neighbours(from[i], level + 1, data.row_starts, data.columns, data.levels, to, next_size);
  });
}

__global__ void expand_level(tracked_search work) {
  expand(work.data, work.state->level, work.state->sizes[0], work.state->sizes[1]);
}

__device__ void advance(progress& state, const pass_role& role) {
  const int size = atomicExch(&state.sizes[1], 0);
  ++state.level;
  state.sizes[0] = size;
  end_pass(role, state.running, size > 0);
}

__global__ void advance_level(progress* state, pass_role role) { advance(*state, role); }

/// The last block to finish advances. Once the frontier is empty this does nothing, so it needs no guard.
__global__ void expand_and_advance(tracked_search work) {
  progress& state = *work.state;
  expand(work.data, state.level, state.sizes[0], state.sizes[1]);
  __syncthreads();
  if (threadIdx.x != 0)
    return;
  __threadfence();
  if (atomicInc(&state.finished_blocks, gridDim.x - 1) == gridDim.x - 1)
    advance(state, {});
}

template <scope Scope>
__global__ void __launch_bounds__(resident_threads) resident(tracked_search work) {
  int* const sizes = work.state->sizes;
  for (int level = 0, size = sizes[0]; size > 0; size = sizes[++level % 3]) {
    if (is_first_thread())
      sizes[(level + 2) % 3] = 0;
    expand(work.data, level, size, sizes[(level + 1) % 3]);
    barrier<Scope>();
  }
}

} // namespace

void measure_baselines(trial& current, problem& network) {
  cudaStream_t stream = current.stream();
  const device_array<progress> state(1);
  const tracked_search work{.data = network.view(), .state = state.data()};
  const progress start{.level = 0, .running = 1, .sizes = {1, 0, 0}, .finished_blocks = 0};
  const hooks around{.before = [&] { state.upload({start}); }};

  // Frontiers are mostly far smaller than the graph, and idle blocks take time to start.
  const launch_shape shape = shape_for(work.data.vertices, 1);
  const auto level = [&](pass_role role) {
    enqueue(stream, shape, expand_level, work);
    enqueue(stream, one_thread, advance_level, work.state, role);
  };
  current.measure("host_loop", network, host_loop(stream, &work.state->running, level), around);
  current.measure("hand_plain", network, while_loop(stream, level), around);
  const auto fused_level = [&](pass_role /*role*/) { enqueue(stream, shape, expand_and_advance, work); };
  current.measure_best("hand_captured", network, captured_loops(stream, &work.state->running, fused_level),
                       around);
  current.measure_best("hand_best", network,
                       resident_forms(stream, network.widest_level(), work, resident<scope::block>,
                                      resident<scope::cluster>, resident<scope::grid>),
                       around);
}

} // namespace bench::bfs
