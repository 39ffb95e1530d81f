#pragma once

#include <cstdint>

namespace weft {

/// How a loop runs. The first three keep it inside one kernel, on that many threads. `unrolled` is a
/// conditional node around several passes, each guarded by the condition.
enum class loop_form : std::uint8_t { automatic, one_block, cluster, grid, unrolled, conditional };

/// How a branch runs. `guarded` launches the kernels of every arm, and those not chosen return at once.
/// Only `automatic` puts a branch in a resident kernel of its own.
enum class branch_form : std::uint8_t { automatic, guarded, conditional };

/// What the host decides at run time. It waits for the GPU each time, which takes many microseconds, and runs
/// parallel branches in turn.
enum class host_control : std::uint8_t {
  /// Nothing: a launch is one graph launch.
  none,
  /// Just the loops and branches whose bodies CUDA forbids, such as one that copies pageable memory, or has
  /// an `on_host`.
  forbidden_bodies,
  /// Every node is launched by itself, for profilers and debuggers. `WEFT_HOST_DRIVEN=1` also chooses this.
  everything,
};

/// What `compile` may do. No setting changes what a program means, and the defaults need no tuning.
struct compile_options {
  /// Neighbouring steps share one loop over their elements.
  bool fuse_steps = true;
  /// Scalar work and condition setters run inside a neighbour's kernel.
  bool fold_scalars = true;
  /// Steps of a sequence that do not depend on each other run side by side.
  bool overlap_steps = true;
  /// A kernel starts up while the one before it still runs, on sm_90 and later.
  bool programmatic_edges = true;
  /// Threads load four elements at a time where alignment allows.
  bool wide_loads = true;
  /// A `flip` in a loop exchanges pointers, and the data moves at most once, afterwards.
  bool flip_pointers = true;
  /// A form asked for here is used wherever it can apply. `program::explain()` says where it could not.
  loop_form loops = loop_form::automatic;
  branch_form branches = branch_form::automatic;
  host_control host_drives = host_control::none;

  /// For testing on `cpu()`: when not zero, independent nodes and thread blocks run in an order drawn from
  /// it.
  std::uint64_t shuffle_seed = 0;

  /// A resident loop keeps arrays in registers and shared memory where they fit.
  bool arrays_on_chip = true;

  /// Every pass off: each step is a node, and each construct a conditional node.
  static constexpr compile_options unoptimised() {
    return {.fuse_steps = false,
            .fold_scalars = false,
            .overlap_steps = false,
            .programmatic_edges = false,
            .wide_loads = false,
            .flip_pointers = false,
            .loops = loop_form::conditional,
            .branches = branch_form::conditional,
            .arrays_on_chip = false};
  }
};

} // namespace weft
