#pragma once

#include "lowering/ir.hpp"

#include <weft/lowering/options.hpp>

#include <functional>
#include <set>

// The passes, in the order they run. Each is a file of its own, and keeps the program's meaning.
namespace weft::detail {

/// Makes what follows a `break_if` in a loop's body conditional on the loop's condition `go`.
/// Returns whether there is one.
bool guard_after_breaks(block& body, cell_id go);

/// Where the host has to hear of a launch, starts the program by numbering the launch and receiving its
/// parameters, and ends it by publishing `totals`, the named loops' pass counts.
void add_launch_bookkeeping(ir& program, const std::vector<cell_id>& totals);

/// Refuses parallel branches whose declared accesses conflict.
void check_parallel(const ir& program);

/// Makes a barrier of each step whose function or literals hold a pointer into a declared array.
void find_captured_pointers(ir& program);

/// Keeps in memory each var that a step takes with `updates`. Afterwards no frame holds such a var: its
/// other uses load and store it.
void pin_updated_vars(ir& program);

/// Gives copies of host memory to the copy engines, and refuses pageable memory and host nodes where CUDA
/// does, unless the `host_drives` such bodies.
void place_host_copies(ir& program, const target& device, bool host_drives);

/// Gives native steps their scratch. Steps of a sequence share it, which keeps them in order, and parallel
/// branches have their own.
void place_scratch(ir& program);

/// Makes each `flip` in a loop exchange pointers, where every step of the loop can follow them.
void flip_pointers(ir& program, const target& device);

/// Drops the working out and the checks of extents and slices that an earlier step has made. Steps that the
/// device sizes alike can then fuse.
void share_shapes(ir& program);

/// Merges neighbouring sweeps that meet only in the same elements, moving independent scalar work ahead.
void fuse_sweeps(ir& program);

/// Chooses wide loads for the sweeps whose arguments all allow them.
void widen_loads(ir& program);

/// Splits a loop whose extents the device decides, so that it runs in one block while they are small.
void follow_extents(ir& program, const target& device);

/// Makes one resident region of each loop, and of each run of small steps, where that is predicted to be
/// faster or `options` ask for it.
void keep_resident(ir& program, const target& device, const compile_options& options);

/// Replaces branches with guarded nodes, where that is predicted to be faster or is `forced`.
void guard_branches(ir& program, bool forced);

/// Likewise gives each remaining loop several guarded passes for each turn of its conditional node.
void unroll_loops(ir& program, const target& device, bool forced);

/// Sets each node's `watched_stops` and `own_stop`, and makes native nodes after a possible stop conditional.
void guard_stops(ir& program);

/// Of the branches of a `parallel` that need conditional nodes, leaves at most one that may be endless, by
/// making several share a loop. Where a resident kernel is in the way, it adds to `obstacles`, and the
/// program has to be planned again with those statements marked `is_interleaved`.
void interleave_loops(ir& program, const target& device,
                      std::reference_wrapper<std::set<statement_id>> obstacles);

/// Gives each remaining branch and loop a conditional handle, and adds the actions that set it.
void add_setters(ir& program);

/// Puts every remaining scalar and sweep into a region, or makes it a copy or fill node. With `fold`, scalar
/// work joins a neighbouring statement's region.
void form_kernels(ir& program, const target& device, bool fold);

/// Adds the barriers that the blocks of each region need between its nodes.
void place_barriers(ir& program);

/// Makes one of the parallel branches that hold conditional nodes, with those first that are sure to end. A
/// host that drives runs all parallel branches in turn, so they are then all put in that order.
void chain_conditionals(ir& program, host_control host_drives);

/// Sets each node's `after`: the node before it, or with `overlap` and several long nodes only those that it
/// depends on. Conditional nodes stay in order.
void order_nodes(ir& program, const target& device, bool overlap);

/// Ends each conditional body that forks with a kernel that waits for all of it. Driver 580 can fail a launch
/// in which a body falls into unconnected parts, while other streams and processes use the GPU.
void join_bodies(ir& program, const target& device);

} // namespace weft::detail
