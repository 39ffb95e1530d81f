#pragma once

#include "lowering/plan.hpp"

#include <weft/dsl/syntax/native_step.hpp>

#include <cuda_runtime_api.h>

#include <functional>
#include <memory>
#include <vector>

namespace weft::detail {

/// Across a programmatic edge, a kernel starts while the one before it runs, and waits for it inside.
enum class edge_kind : std::uint8_t {
  full,
  /// It starts when that kernel says so.
  programmatic,
  /// It starts once all blocks of that kernel have. From a recording that is no plain kernel, it is a full
  /// edge.
  after_start,
};

struct graph_edge {
  int from = 0;
  edge_kind kind = edge_kind::full;
};

/// A parameter of an existing kernel that each launch binds, and the first word of it in the launch's record.
struct bound_argument {
  std::size_t index = 0;
  std::size_t word = 0;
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
  priority level = priority::normal;
  /// The handle that a conditional node owns, or that a kernel sets.
  std::optional<int> handle;
  std::vector<graph_description> bodies;

  /// For a region: its code, and the bytes of its parameters.
  const kernel_code* kernel = nullptr;
  std::vector<std::byte> arguments;
  team_kind team = team_kind::one_block;
  unsigned cluster_blocks = 1;

  std::function<void()> host_function;

  /// For a kernel or a child graph that is not weft's own. The runtime completes its parameters.
  const native_step* step = nullptr;
  native_call call;
  kernel_launch launch;
  std::vector<bound_argument> bound;
  /// The recorded graph that the runtime has copied a kernel from.
  std::shared_ptr<void> recording;
  /// Whether the runtime had to record the step straight into the graph.
  bool recorded_in_place = false;
};

/// What the runtime has made for a plan.
struct plan_resources {
  std::byte* arena = nullptr;
  std::byte* mailbox = nullptr;
  /// For each of `plan::kernels` that is generated, what the driver has assembled. The CPU has none.
  std::span<const void* const> entries{};
  /// Makes a host node's function of one of the plan's.
  std::function<std::function<void()>(const host_function&, std::byte* staging)> bind{};
};

graph_description describe_graph(const plan& lowered, const target& device, const plan_resources& resources);

/// Has the kernel that sets a handle set `target`. With `for_host`, it sets that instead.
void aim_setter(graph_node& setter, cudaGraphConditionalHandle target, unsigned* for_host);

} // namespace weft::detail
