#pragma once

#include "lowering/ir.hpp"

// Predicts times, in microseconds, and sizes launches. It sees the device and the extents, but not what a
// user's function computes, so it takes every step to be bound by memory.
namespace weft::detail {

/// The time from the end of one small kernel to the start of the next.
inline constexpr double kernel_boundary_time = 1.5;
/// What a kernel takes whose guard is zero.
inline constexpr double idle_kernel_time = 1.5;
/// What a conditional node adds to a pass of a loop, and to a branch.
inline constexpr double conditional_pass_time = 3.5;
inline constexpr double conditional_branch_time = 7;
/// How many passes a loop is taken to make.
inline constexpr index_t assumed_passes = 16;

/// The time of `root` inside a resident kernel whose team is of `kind` and has at most `blocks` blocks.
double resident_time(const node& root, const target& device, team_kind kind, int blocks);
/// The time of `root` as kernels and conditional nodes.
double graph_time(const node& root, const target& device);

/// The team of at most `blocks` blocks for sweeps over at most `elements` elements.
team_shape shape_team(team_kind kind, int blocks, index_t elements, const target& device);
/// The most blocks of `kernel` that the device holds at once.
int device_capacity(const ir& program, const block& content, const kernel_description& kernel,
                    const target& device);

} // namespace weft::detail
