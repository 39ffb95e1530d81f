#include "runtime/gpu/graph_builder.hpp"

#include "runtime/cuda/cuda_check.hpp"
#include "runtime/gpu/lone_kernel.hpp"
#include "runtime/gpu/raw_kernel.hpp"
#include "runtime/gpu/recording.hpp"

#include <weft/dsl/core/errors.hpp>
#include <weft/dsl/function/own_kernel.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace weft::detail {
namespace {

#if CUDART_VERSION >= 13000
constexpr auto add_node_with_edges = cudaGraphAddNode;
#else
constexpr auto add_node_with_edges = cudaGraphAddNode_v2;
#endif

cudaGraphEdgeData edge_data(edge_kind kind, const graph_node& from) {
  cudaGraphEdgeData data{};
  const bool is_kernel = from.parameters.type == cudaGraphNodeTypeKernel || from.recording != nullptr;
  if (kind != edge_kind::full && is_kernel) {
    data.from_port = kind == edge_kind::programmatic ? cudaGraphKernelNodePortProgrammatic
                                                     : cudaGraphKernelNodePortLaunchCompletion;
    data.type = cudaGraphDependencyTypeProgrammatic;
  }
  return data;
}

void set_kernel_attributes(cudaGraphNode_t added, bool cooperative, dim3 cluster, priority level) {
  cudaLaunchAttributeValue setting{};
  if (cooperative) {
    setting.cooperative = 1;
    check(cudaGraphKernelNodeSetAttribute(added, cudaLaunchAttributeCooperative, &setting),
          "making a kernel cooperative");
  }
  if (cluster.x * cluster.y * cluster.z > 1) {
    setting.clusterDim = {.x = cluster.x, .y = cluster.y, .z = cluster.z};
    check(cudaGraphKernelNodeSetAttribute(added, cudaLaunchAttributeClusterDimension, &setting),
          "giving a kernel its cluster");
  }
  if (level != priority::normal) {
    setting.priority = cuda_priority(level);
    check(cudaGraphKernelNodeSetAttribute(added, cudaLaunchAttributePriority, &setting),
          "giving a kernel its priority");
  }
}

} // namespace

std::vector<cudaGraphNode_t> exits_among(std::vector<cudaGraphNode_t> added, const graph_description& nodes) {
  for (const graph_node& described : nodes)
    for (const graph_edge& edge : described.after)
      added[edge.from] = nullptr;
  std::erase(added, nullptr);
  return added;
}

std::vector<cudaGraphNode_t> graph_builder::add(cudaGraph_t graph, graph_description& nodes, bool in_body,
                                                const std::vector<cudaGraphNode_t>& entries) {
  // A setter comes before its conditional node, and needs the handle already.
  for (const graph_node& described : nodes)
    if (described.parameters.type == cudaGraphNodeTypeConditional && described.handle)
      check(cudaGraphConditionalHandleCreate(&handles_[*described.handle], graph, 0, 0),
            "creating a conditional handle");
  std::vector<cudaGraphNode_t> added;
  added.reserve(nodes.size());
  for (graph_node& described : nodes) {
    position at{.graph = graph, .in_body = in_body, .sources = {}, .edges = {}};
    if (described.after.empty()) {
      at.sources = entries;
      at.edges.resize(entries.size());
    }
    for (const graph_edge& edge : described.after) {
      at.sources.push_back(added[edge.from]);
      at.edges.push_back(edge_data(edge.kind, nodes[edge.from]));
    }
    if (described.step == nullptr) {
      added.push_back(add_node(at, described));
      continue;
    }
    try {
      added.push_back(described.parameters.type == cudaGraphNodeTypeKernel ? add_raw_kernel(at, described)
                                                                           : add_recording(at, described));
    } catch (const usage_error& wrong) {
      refuse(program_, described.statement, wrong.what());
    }
  }
  return added;
}

cudaGraphNode_t graph_builder::insert(const position& at, cudaGraphNodeParams& parameters,
                                      const graph_node& described) {
  cudaGraphNode_t added = nullptr;
  if (const cudaError_t status = add_node_with_edges(&added, at.graph, at.sources.data(), at.edges.data(),
                                                     at.sources.size(), &parameters)) {
    ignore_failure(status);
    // CUDA calls a kernel with no code for this GPU an invalid handle here, and names the cause only there.
    if (cudaFuncAttributes attributes{}; parameters.type == cudaGraphNodeTypeKernel)
      check(cudaFuncGetAttributes(&attributes, parameters.kernel.func), "loading a workflow's kernel");
    check(status, fmt::format("adding {} to the graph", describe(program_, described.statement)));
  }
  statements_[added] = described.statement;
  return added;
}

cudaGraphNode_t graph_builder::add_node(const position& at, graph_node& described) {
  cudaGraphNodeParams parameters = described.parameters;
  // A precompiled kernel has two parameters, and a generated one only the first.
  std::array<void*, 2> argument_list{};
  const cudaGraphConditionalHandle handle = described.handle ? handles_[*described.handle] : 0;
  if (parameters.type == cudaGraphNodeTypeKernel) {
    if (described.handle)
      aim_setter(described, handle, nullptr);
    std::vector<std::byte>& bytes = described.arguments;
    argument_list = {bytes.data(), bytes.data() + std::min(sizeof(own_launch), bytes.size())};
    parameters.kernel.kernelParams = argument_list.data();
    if (parameters.kernel.sharedMemBytes != 0)
      allow_shared_memory(parameters.kernel.func, parameters.kernel.sharedMemBytes);
  } else if (parameters.type == cudaGraphNodeTypeConditional) {
    parameters.conditional.handle = handle;
  } else if (parameters.type == cudaGraphNodeTypeHost) {
    parameters.host.fn = [](void* function) { (*static_cast<std::function<void()>*>(function))(); };
    parameters.host.userData = &described.host_function;
  }

  cudaGraphNode_t added = insert(at, parameters, described);
  if (parameters.type == cudaGraphNodeTypeKernel)
    set_kernel_attributes(added, described.team == team_kind::grid, dim3(described.cluster_blocks),
                          described.level);
  for (std::size_t body = 0; body < described.bodies.size(); ++body)
    add(parameters.conditional.phGraph_out[body], described.bodies[body], true);
  return added;
}

cudaGraphNode_t graph_builder::add_raw_kernel(const position& at, graph_node& described) {
  kernel_launch& launch = described.launch;
  std::vector<void*> argument_list = addresses_of(launch.parameters);
  cudaGraphNodeParams parameters = described.parameters;
  parameters.kernel.func = const_cast<void*>(launch.entry);
  parameters.kernel.gridDim = prepare_launch(launch);
  parameters.kernel.blockDim = launch.block;
  parameters.kernel.sharedMemBytes = static_cast<unsigned>(launch.shared_bytes);
  parameters.kernel.kernelParams = argument_list.data();
  cudaGraphNode_t added = insert(at, parameters, described);
  set_kernel_attributes(added, launch.cooperative, launch.cluster, described.level);
  if (!described.bound.empty())
    bound_kernels_.emplace_back(added, described, parameters.kernel);
  return added;
}

cudaGraphNode_t graph_builder::add_recording(const position& at, graph_node& described) {
  described.recording = nullptr;
  const capture_context& place = captures_ ? *captures_ : captures_.emplace();
  unique_graph recorded = record_alone(place, *described.step, described.call, described.level);
  const recorded_contents contents = examine(recorded.get());
  if (at.in_body && !contents.not_in_body.empty())
    throw usage_error(fmt::format("it records {}, which CUDA forbids in a conditional body; {}",
                                  contents.not_in_body, body_remedy));
  has_priorities_ = has_priorities_ || contents.has_priorities;
  if (cudaGraphNode_t copied =
          contents.can_be_child ? copy_lone_kernel(recorded.get(), at.graph, at.sources) : nullptr) {
    described.recording = std::move(recorded);
    statements_[copied] = described.statement;
    return copied;
  }
  cudaGraphNodeParams parameters = described.parameters;
  if (contents.can_be_child && !contents.empty) {
    parameters.graph.graph = recorded.get();
    return insert(at, parameters, described);
  }
  position after = at;
  described.recorded_in_place = !contents.empty;
  if (!contents.empty) {
    after.sources =
        record_into(place, at.graph, at.sources, *described.step, described.call, described.level);
    after.edges.assign(after.sources.size(), {});
  }
  parameters.type = cudaGraphNodeTypeEmpty;
  return insert(after, parameters, described);
}

std::string graph_builder::describe_node(cudaGraphNode_t added) const {
  const auto found = statements_.find(added);
  return found == statements_.end() ? "the graph" : describe(program_, found->second);
}

} // namespace weft::detail
