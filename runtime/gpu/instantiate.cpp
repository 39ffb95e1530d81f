#include "runtime/gpu/instantiate.hpp"

#include "runtime/gpu/graph_builder.hpp"
#include "runtime/gpu/recording.hpp"

#include <weft/dsl/core/errors.hpp>

#include <fmt/format.h>

namespace weft::detail {
namespace {

bool is_refusal(cudaError_t status) {
  return status == cudaErrorInvalidValue || status == cudaErrorNotSupported;
}

/// CUDA says no more than "invalid value" of such a step, so each is tried alone.
void refuse_forbidden_steps(const graph_description& nodes, bool in_body, const ir& program) {
  for (const graph_node& held : nodes) {
    if (in_body && held.step != nullptr && !instantiates_in_body(held, program))
      refuse(program, held.statement,
             fmt::format("CUDA refuses it in a conditional body, as it does a kernel that launches child "
                         "grids, a copy of pageable memory and, under MPS, a cooperative kernel; {}",
                         body_remedy));
    for (const graph_description& body : held.bodies)
      refuse_forbidden_steps(body, true, program);
  }
}

unique_executable instantiate_into(cudaGraph_t graph, graph_builder& builder, graph_description& nodes,
                                   const ir& program) {
  builder.add(graph, nodes);
  cudaGraphInstantiateParams settings{};
  settings.flags = builder.has_priorities() ? cudaGraphInstantiateFlagUseNodePriority : 0;
  cudaGraphExec_t made = nullptr;
  if (const cudaError_t status = cudaGraphInstantiateWithParams(&made, graph, &settings)) {
    ignore_failure(status);
    refuse_forbidden_steps(nodes, false, program);
    throw_cuda_error(status, fmt::format("instantiating {}", builder.describe_node(settings.errNode_out)));
  }
  return unique_executable(made);
}

} // namespace

graph_description inside_branch(graph_description nodes, const ir& program) {
  graph_description outer{graph_node(cudaGraphNodeTypeConditional)};
  graph_node& branch = outer.front();
  branch.handle = program.handle_count;
  branch.parameters.conditional.type = cudaGraphCondTypeIf;
  branch.parameters.conditional.size = 1;
  branch.bodies.push_back(std::move(nodes));
  return outer;
}

bool instantiates_in_body(const graph_node& suspect, const ir& program) {
  graph_description probe = inside_branch({suspect}, program);
  probe.front().bodies.front().front().after.clear();
  const unique_graph graph = make_graph();
  try {
    graph_builder(program).add(graph.get(), probe);
  } catch (const usage_error&) {
    // What is wrong for another reason is so outside a body too, and is reported then.
    return false;
  } catch (const cuda_error& failed) {
    if (!is_refusal(static_cast<cudaError_t>(failed.code())))
      throw;
    return false;
  }
  cudaGraphExec_t made = nullptr;
  const cudaError_t status = cudaGraphInstantiate(&made, graph.get(), 0);
  const unique_executable dropped(made);
  ignore_failure(status);
  if (is_refusal(status))
    return false;
  check(status, "trying a step in a conditional body");
  return true;
}

instantiated_graph instantiate_graph(graph_description& nodes, const ir& program) {
  for (int tries = 1;; ++tries) {
    unique_graph graph = make_graph();
    try {
      graph_builder builder(program);
      unique_executable executable = instantiate_into(graph.get(), builder, nodes, program);
      return {.graph = std::move(graph),
              .executable = std::move(executable),
              .bound_kernels = builder.bound_kernels()};
    } catch (const graph_lost&) {
      static_cast<void>(graph.release());
      if (!may_record_again(tries))
        throw;
    }
  }
}

} // namespace weft::detail
