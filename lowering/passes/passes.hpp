#pragma once

#include "lowering/ir/ir.hpp"
#include "lowering/ir/target.hpp"

#include <weft/lowering/options.hpp>

#include <functional>
#include <set>

// The passes, in the order they run. Each is a file of its own, and keeps the program's meaning.
namespace weft::detail {

/// Gives each call its snippet, or else a kernel of its own. From the PTX, it adds the memory that the call
/// reaches without declaring it, or makes the call opaque.
void examine_functions(ir& program, const target& device);

/// Refuses parallel branches whose accesses are seen to conflict.
void check_parallel(const ir& program);

/// Refuses a batch whose problems are seen to write what others use.
void check_batches(const ir& program);

/// Keeps in memory each var that a step takes by address, or that an opaque step may have the address of.
/// Afterwards no register holds such a var: its other uses load and store it.
void pin_updated_vars(ir& program);

/// Has the leader alone read what could differ from thread to thread, and hand it on through memory.
void broadcast_reads(ir& program);

/// Gives copies of host memory to the copy engines, and refuses pageable memory and host nodes where CUDA
/// does, unless the `host_drives` such bodies.
void place_host_copies(ir& program, const target& device, bool host_drives);

/// Gives native steps their scratch. Steps of a sequence share it, which keeps them in order, and parallel
/// branches have their own.
void place_scratch(ir& program);

/// Makes a loop of each batch whose problems cannot run side by side in one kernel, or which `options` keep
/// from it, and of each batch inside one that can.
void serialise_batches(ir& program, const target& device, const compile_options& options);

/// Makes each `flip` in a loop exchange pointers, where every step of the loop can follow them.
void flip_pointers(ir& program, const target& device);

/// Drops each check that an earlier one has made. Steps that the device sizes alike can then fuse.
void drop_repeated_checks(ir& program);

/// Merges neighbouring parallel loops that meet only in the same elements. Scalar work between them moves
/// ahead of both, or behind.
void fuse_loops(ir& program);

/// Chooses vectorised loads for the long parallel loops whose arguments all allow them.
void vectorise_loops(ir& program, const target& device);

/// Makes a region of each remaining batch, with a team that suits its problems.
void form_batches(ir& program, const target& device);

/// Splits a loop whose extents the device decides, so that it runs in one block while they are small.
void follow_extents(ir& program, const target& device);

/// Makes one resident region of each loop, and of each run of small steps, where that is predicted to be
/// faster, or `options` or a `.resident()` ask for it. It refuses a loop with that mark which cannot be one.
void keep_resident(ir& program, const target& device, const compile_options& options);

/// Replaces branches with predicated nodes, where that is predicted to be faster or is `forced`.
void predicate_branches(ir& program, bool forced);

/// Likewise gives each remaining loop several predicated iterations for each turn of its conditional node.
void unroll_loops(ir& program, const target& device, bool forced);

/// Sets each node's `stops`, and makes native nodes after a possible stop conditional.
void guard_stops(ir& program);

/// Of the branches of a `parallel` that need conditional nodes, leaves at most one that may be endless, by
/// making several share a loop. Where a resident kernel is in the way, it adds to `obstacles`, and the
/// program has to be planned again with those statements marked `is_interleaved`.
void interleave_loops(ir& program, const target& device, host_control host_drives,
                      std::reference_wrapper<std::set<statement_id>> obstacles);

/// Gives each remaining branch and loop a conditional handle, and adds the nodes that set it.
void add_setters(ir& program);

/// Puts every remaining scalar node and parallel loop into a region, or makes it a copy or fill node. With
/// `fold`, scalar work joins a neighbouring statement's region.
void form_kernels(ir& program, const target& device, bool fold);

/// Gives a spill slot in the arena to each temporary that outlasts a generated kernel.
void add_spill_slots(ir& program);

/// In a resident kernel, has the lane that finishes the total of a row or a column also run the next parallel
/// loop for that element, which then needs no sync.
void follow_warps(ir& program);

/// Has the thread that owns an element make a resident loop's stores to it, which then need no sync.
void store_by_owners(ir& program);

/// Gives each block of a resident loop a band of rows, and keeps there in shared memory the grids that
/// stencils read and the loop writes. Blocks then wait only for the halos of their two neighbours.
void place_grids(ir& program, const target& device);

/// Keeps in registers or shared memory those arrays of a resident loop that only their elements' own threads
/// write, starting with those that spare the most accesses.
void place_arrays(ir& program, const target& device);

/// Gives each team of a batch a copy of the private memory that is not in registers, `on_chip` where it fits.
void place_private_memory(ir& program, const target& device, bool on_chip);

/// Has each block keep the sums of an `adds` in shared memory, where they fit and it has enough elements.
void place_sums(ir& program, const target& device);

/// Adds the syncs that the threads of each region need between its nodes, and leaves to its last block
/// the scalar work at its end.
void place_syncs(ir& program);

/// Replaces each `end_iteration_node` with a check for cancellation, whose vote rides on a sync that is there
/// anyway if it can.
void add_cancellation(ir& program);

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
