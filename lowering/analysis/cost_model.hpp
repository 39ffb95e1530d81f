#pragma once

#include "lowering/ir/ir.hpp"
#include "lowering/ir/target.hpp"

// Predicts times, in microseconds. It sees the device, the extents, the bytes of each element and the length
// of each function's PTX.
namespace weft::detail {

/// The time from the end of one small kernel to the start of the next.
inline constexpr double kernel_boundary_time = 1.5;
/// What a kernel takes whose predicate is false.
inline constexpr double idle_kernel_time = 1.5;
/// What a conditional node adds to an iteration of a loop, and to a branch.
inline constexpr double conditional_iteration_time = 3.5;
inline constexpr double conditional_branch_time = 7;
/// How many iterations a loop is taken to make.
inline constexpr index_t assumed_iterations = 16;

/// The time of `root` inside a resident kernel whose team is of `kind` and has at most `blocks` blocks.
double resident_time(const node& root, const target& device, team_kind kind, int blocks);
/// The time of `root` as kernels and conditional nodes.
double graph_time(const node& root, const target& device);
/// The same if each run of small steps inside `root` is a kernel of one block.
double phased_time(const node& root, const target& device);

} // namespace weft::detail
