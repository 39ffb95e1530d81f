// Lowers a workflow for an imagined large GPU, so that tests can read its nodes where there is none.
#pragma once

#include "lowering/graph/node_parameters.hpp"
#include "lowering/ir/verify.hpp"
#include "lowering/report/explain.hpp"
#include "runtime/core/ordered_allocation.hpp"
#include "support/workflows.hpp"

#include <string>
#include <vector>

namespace weft::testing {

/// It takes the CPU's ordinal, and so the CPU's buffers. Views count as pageable host memory.
inline detail::target large_gpu(int architecture = 90) {
  const bool has_clusters = architecture >= detail::first_cluster_architecture;
  // Each variable of a module gets a page of its own.
  const auto variable = [](const void*, const std::string& name) {
    const std::uint64_t begin = (std::hash<std::string>{}(name) % 4096 + 1) * 4096;
    return std::optional(detail::address_range{.begin = begin, .end = begin + 4096});
  };
  return {.name = "a large GPU",
          .ordinal = -1,
          .multiprocessors = 132,
          .shared_bytes = std::size_t{has_clusters ? 227U : 64U} << 10,
          .cluster_blocks = has_clusters ? 8 : 0,
          .bytes_per_microsecond = 3.3e6,
          .reads = {.version = 999, .architecture = architecture},
          .lookups = {.locate = [](const void*) { return detail::memory_kind::pageable; },
                      .allocation_at = detail::own_allocation_at,
                      .variable = variable,
                      .starts_early = [=](const void*) { return has_clusters; }}};
}

/// The IR is verified after each pass.
struct lowered {
  explicit lowered(const flow& work, const compile_options& options = {},
                   const detail::target& device = large_gpu())
      : plan(detail::make_plan(
            syntax_of(work), device, options,
            [](std::string_view pass, const detail::ir& program) { verify(program, pass); })),
        mailbox(plan.mailbox_size()),
        graph(detail::describe_graph(plan, device,
                                     {.arena = plan.program.arena.data(), .mailbox = mailbox.data()})) {}

  bool explains(std::string_view words) const {
    return explain(plan.program).find(words) != std::string::npos;
  }

  /// How many nodes of the plan have one of the `Forms`.
  template <class... Forms>
  int count() const {
    int found = 0;
    for_each_node(plan.program.nodes, [&](const detail::node& one) { found += one.is<Forms...>() ? 1 : 0; });
    return found;
  }

  detail::plan plan;
  std::vector<std::byte> mailbox;
  detail::graph_description graph;
};

/// The node types in order, with bodies in brackets, such as "kernel if[memset|memset]".
inline std::string outline(const detail::graph_description& graph) {
  std::string text;
  for (const detail::graph_node& node : graph) {
    text += text.empty() ? "" : " ";
    const cudaGraphNodeParams& parameters = node.parameters;
    if (parameters.type != cudaGraphNodeTypeConditional) {
      static const std::vector<std::string> names{"kernel", "memcpy", "memset", "host", "graph", "empty"};
      text += names.at(parameters.type);
      continue;
    }
    static const std::vector<std::string> constructs{"if", "while", "switch"};
    text += constructs.at(parameters.conditional.type);
    for (const detail::graph_description& body : node.bodies)
      text += (&body == node.bodies.data() ? "[" : "|") + outline(body);
    text += "]";
  }
  return text;
}

} // namespace weft::testing
