#pragma once

#include "lowering/ir.hpp"

// What nodes need of the kernel that runs them: code, and room in its frame.
namespace weft::detail {

kernel_choice kernels_for_node(const ir& program, const node& root);

/// A kernel's frame may not pass this, the shared memory that every device gives a block unasked.
inline constexpr std::size_t max_frame_size = std::size_t{48} * 1024;
/// Passes stop adding to a region at this much, which leaves room for its reductions.
inline constexpr std::size_t frame_budget = std::size_t{24} * 1024;

/// No less than what `root` adds to a frame, its reductions' scratch aside.
std::size_t frame_bytes(const ir& program, const node& root);
/// The same without its bodies.
std::size_t own_frame_bytes(const ir& program, const node& part);
/// The room that a sweep's reductions need in the frame of a block of `threads` threads.
std::size_t reduction_scratch(const node& sweep, int threads);
/// The same for one call of it: a value for each warp, and in a fused sweep for each thread.
std::size_t reduction_scratch(const node& sweep, const action& call, int threads);

} // namespace weft::detail
