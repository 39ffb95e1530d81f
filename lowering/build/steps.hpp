#pragma once

#include "lowering/build/step_arrays.hpp"

// Each adds the nodes of one step, after those that work out and check its arguments.
namespace weft::detail {

/// One that runs a device function: `each`, `reduce`, `once`, `copy`, `fill` or `flip`.
void build_call_step(value_builder& values, const syntax& step, const insertion& at);

/// Such a step that has a `staging`.
void build_staged_step(value_builder& values, const syntax& step, const insertion& at);

/// One that is a graph node of its own.
void build_native_step(value_builder& values, const syntax& step, const insertion& at);

/// How much it matters to a step's surroundings that it can be part of their kernel.
enum class kernel_demand : std::uint8_t { none, in_loop, required };

/// The same step in its generated form, if it has one that suits the place better. It returns whether it has.
bool build_generated_form(value_builder& values, const syntax& step, kernel_demand demand,
                          const insertion& at);

/// The most elements that an array among the arguments of `step` can have.
index_t largest_array(const syntax& step);

/// Those that give a problem the private storage of `batch` as it was constructed, before `work`. It returns
/// the memory of which each problem needs a copy.
std::vector<private_range> build_resets(value_builder& values, const open_batch& batch, const body& work,
                                        const insertion& at);

/// Whether it is a step that calls the host and cannot be a host node, which CUDA forbids `in_body`.
bool needs_channel(const syntax& step, const target& device, bool in_body);

/// Such a step as work of the kernels around it. While it waits for the host, it may be stopped as a loop is.
void build_channel_step(value_builder& values, const syntax& step, const stop_request& request,
                        const insertion& at);

/// Any other `on_host`, whose operands are built already: its copies, the call, and the check for what that
/// threw.
void build_host_step(ir& program, const syntax& step, const step_node& built,
                     const std::vector<array_use>& arrays, const insertion& at);

} // namespace weft::detail
