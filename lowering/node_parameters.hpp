#pragma once

#include "lowering/plan.hpp"

#include <weft/lowering/detail/native_step.hpp>

#include <cuda_runtime_api.h>

#include <functional>
#include <memory>
#include <vector>

namespace weft::detail {

struct graph_edge {
  int from = 0;
  /// The kernel may start while the one before it runs, and waits for it inside.
  bool programmatic = false;
};

struct graph_node;
/// In an order where every edge points forward.
using graph_description = std::vector<graph_node>;

/// A node as `cudaGraphAddNode` takes it, but for what exists only in a real graph: the conditional handle,
/// and the pointers to a kernel's arguments and a host function's data.
struct graph_node {
  explicit graph_node(cudaGraphNodeType type);

  cudaGraphNodeParams parameters;
  std::vector<graph_edge> after;
  /// The node of the plan that it comes from.
  const node* source = nullptr;
  statement_id statement = 0;
  priority urgency = priority::normal;
  /// The handle that a conditional node owns, or that a kernel sets.
  int handle = no_handle;
  std::vector<graph_description> bodies;

  const kernel_description* kernel = nullptr;
  kernel_arguments arguments{};
  team_kind team = team_kind::one_block;
  /// Whether it is a kernel that waits for the node before it by itself. Only the runtime can tell whether a
  /// step that is not weft's own is a kernel that it could start beside.
  bool starts_early = false;

  std::function<void()> host_function;

  /// For a kernel or a child graph that is not weft's own. The runtime completes its parameters.
  const native_step* step = nullptr;
  native_call call;
  kernel_launch launch;
  /// The recorded graph that the runtime has copied a kernel from.
  std::shared_ptr<void> recording;
  /// Whether the runtime had to record the step straight into the graph.
  bool recorded_in_place = false;
};

/// The body that a conditional node runs for a value of its handle. It may be past the last.
constexpr std::size_t chosen_body(cudaGraphConditionalNodeType type, unsigned handle) {
  if (type == cudaGraphCondTypeSwitch)
    return handle;
  return handle != 0 ? 0 : 1;
}

/// The graph of `lowered`, for a program with this device memory and this pinned memory.
graph_description describe_graph(const plan& lowered, const target& device, std::byte* arena,
                                 std::byte* mailbox);

} // namespace weft::detail
