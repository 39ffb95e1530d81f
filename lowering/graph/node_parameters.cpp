#include "lowering/graph/node_parameters.hpp"

#include "lowering/analysis/queries.hpp"

#include <weft/dsl/core/errors.hpp>

#include <range/v3/action/sort.hpp>
#include <range/v3/action/unique.hpp>
#include <range/v3/algorithm/find.hpp>

#include <cstring>

namespace weft::detail {
namespace {

/// More edges than this into or out of a `parallel` go by way of an empty node, so that two wide forks do not
/// multiply.
constexpr std::size_t max_fan_in = 8;

class graph_describer {
public:
  graph_describer(const plan& lowered, const target& device, const plan_resources& resources)
      : plan_(lowered), device_(device), resources_(resources),
        memory_{.arena = resources.arena,
                .mailbox = resources.mailbox,
                .staging = resources.mailbox + lowered.staging_offset(),
                .scratch = resources.arena + lowered.scratch_offset()} {}

  /// Adds `nodes` to `graph` after the nodes `entry`, and returns those that nothing waits for.
  std::vector<int> add_body(graph_description& graph, const body& nodes,
                            const std::vector<int>& entry) const {
    std::vector<std::vector<int>> exits;
    std::vector<bool> awaited(nodes.size());
    for (const node& current : nodes) {
      std::vector<int> after = current.place.after.empty() ? entry : std::vector<int>{};
      for (const int earlier : current.place.after) {
        after.insert(after.end(), exits[earlier].begin(), exits[earlier].end());
        awaited[earlier] = true;
      }
      exits.push_back(add_node(graph, current, distinct(std::move(after))));
    }
    std::vector<int> last = nodes.empty() ? entry : std::vector<int>{};
    for (std::size_t index = 0; index < nodes.size(); ++index)
      if (!awaited[index])
        last.insert(last.end(), exits[index].begin(), exits[index].end());
    return last;
  }

private:
  static std::vector<int> distinct(std::vector<int> nodes) {
    ranges::actions::unique(ranges::actions::sort(nodes));
    return nodes;
  }

  std::vector<int> add_node(graph_description& graph, const node& current, std::vector<int> after) const {
    if (!current.is<fork_node>())
      return {append(graph, describe_node(current), current, after)};
    after = narrowed(graph, std::move(after), current);
    std::vector<int> exits = bodies_of(current).empty() ? after : std::vector<int>{};
    for (const body& branch : bodies_of(current)) {
      const std::vector<int> last = add_body(graph, branch, after);
      exits.insert(exits.end(), last.begin(), last.end());
    }
    return narrowed(graph, distinct(std::move(exits)), current);
  }

  std::vector<int> narrowed(graph_description& graph, std::vector<int> ends, const node& fork) const {
    if (ends.size() > max_fan_in)
      return {append(graph, graph_node(cudaGraphNodeTypeEmpty), fork, ends)};
    return ends;
  }

  int append(graph_description& graph, graph_node added, const node& source,
             const std::vector<int>& after) const {
    added.source = &source;
    added.statement = source.statement;
    added.handle = source.place.handle;
    if (source.is<region_node>() || source.is_native())
      added.level = priority_of(plan_.program, source);
    const bool starts_early = after.size() == 1 && waits_inside(added);
    for (const int earlier : after)
      added.after.push_back(
          {.from = earlier, .kind = starts_early ? edge_from(graph[earlier]) : edge_kind::full});
    graph.push_back(std::move(added));
    return static_cast<int>(graph.size() - 1);
  }

  /// Whether the node is a kernel that waits for the one before it by itself.
  bool waits_inside(const graph_node& end) const {
    if (!plan_.programmatic_edges || end.parameters.type != cudaGraphNodeTypeKernel)
      return false;
    if (end.step != nullptr)
      return end.step->traits.tests_predicate && device_.lookups.starts_early(end.launch.entry);
    if (const auto* const own = std::get_if<precompiled_kernel>(end.kernel))
      return device_.lookups.starts_early(own->entry);
    return std::get<kir::kernel>(*end.kernel).starts_early;
  }

  edge_kind edge_from(const graph_node& earlier) const {
    if (waits_inside(earlier))
      return edge_kind::programmatic;
    // A plain kernel of other code starts only when all before it has ended, and never says that the next
    // may.
    const dim3 cluster = earlier.launch.cluster;
    const bool is_foreign = earlier.step != nullptr && !earlier.step->traits.tests_predicate;
    return is_foreign && !earlier.launch.cooperative && cluster.x * cluster.y * cluster.z == 1
               ? edge_kind::after_start
               : edge_kind::full;
  }

  graph_node describe_node(const node& current) const {
    return std::visit([&](const auto& form) { return this->describe(form, current); }, current.form);
  }

  graph_node describe_conditional(cudaGraphConditionalNodeType type, const node& source) const {
    graph_node made(cudaGraphNodeTypeConditional);
    made.parameters.conditional.type = type;
    made.parameters.conditional.size = static_cast<unsigned>(bodies_of(source).size());
    for (const body& inner : bodies_of(source))
      add_body(made.bodies.emplace_back(), inner, {});
    return made;
  }

  graph_node describe(const branch_node& branch, const node& source) const {
    return describe_conditional(branch.is_switch() ? cudaGraphCondTypeSwitch : cudaGraphCondTypeIf, source);
  }

  graph_node describe(const loop_node& /*loop*/, const node& source) const {
    return describe_conditional(cudaGraphCondTypeWhile, source);
  }

  graph_node describe(const region_node& region, const node& /*source*/) const {
    graph_node made(cudaGraphNodeTypeKernel);
    made.kernel = &plan_.kernels[region.kernel];
    made.team = region.team.kind;
    made.cluster_blocks = made.team == team_kind::cluster ? static_cast<unsigned>(region.team.blocks) : 1;
    made.arguments =
        std::visit([&](const auto& code) { return code.parameters.placed_in(memory_); }, *made.kernel);
    made.arguments.resize(std::max(made.arguments.size(), word_size));
    cudaKernelNodeParamsV2& launch = made.parameters.kernel;
    launch.gridDim = dim3(static_cast<unsigned>(region.team.kernel_blocks()));
    launch.blockDim = dim3(static_cast<unsigned>(region.team.block_threads()));
    if (const auto* const generated = std::get_if<kir::kernel>(made.kernel))
      launch.sharedMemBytes = static_cast<unsigned>(generated->dynamic_shared_bytes);
    if (const auto* const own = std::get_if<precompiled_kernel>(made.kernel))
      launch.func = const_cast<void*>(own->entry);
    else if (!resources_.entries.empty())
      launch.func = const_cast<void*>(resources_.entries[region.kernel]);
    return made;
  }

  void* address_of(register_id held) const {
    return memory_.locate(plan_.program.registers[held].address.value_or(address_expr{}));
  }

  /// For a constant address, or for where a register is kept.
  void* pointer_to(const expr& place) const {
    const auto* const named = place.as<register_expr>();
    return named != nullptr ? address_of(named->id) : memory_.locate(*place.as<address_expr>());
  }

  graph_node describe(const copy_node& work, const node& /*source*/) const {
    graph_node made(cudaGraphNodeTypeMemcpy);
    cudaMemcpy3DParms& copy = made.parameters.memcpy.copyParams;
    copy.srcPtr = {.ptr = pointer_to(work.source), .pitch = work.bytes, .xsize = work.bytes, .ysize = 1};
    copy.dstPtr = {.ptr = pointer_to(work.target), .pitch = work.bytes, .xsize = work.bytes, .ysize = 1};
    copy.extent = {.width = work.bytes, .height = 1, .depth = 1};
    copy.kind = cudaMemcpyDefault;
    return made;
  }

  graph_node describe(const fill_node& work, const node& /*source*/) const {
    graph_node made(cudaGraphNodeTypeMemset);
    cudaMemsetParamsV2& fill = made.parameters.memset;
    fill.dst = memory_.locate({.offset = work.memory.begin});
    fill.value = work.pattern;
    fill.elementSize = work.pattern_size;
    fill.width = (work.memory.end - work.memory.begin) / work.pattern_size;
    fill.height = 1;
    return made;
  }

  graph_node describe(const host_node& work, const node& /*source*/) const {
    graph_node made(cudaGraphNodeTypeHost);
    if (resources_.bind)
      made.host_function = resources_.bind(plan_.program.host_functions[work.function], memory_.staging);
    return made;
  }

  native_call describe_call(const step_node& work, const node& source) const {
    native_call call;
    for (const native_operand& given : work.operands) {
      const auto* const known = given.value.as<object_expr>();
      call.operands.push_back({.known = known != nullptr ? known->source->bytes.get() : nullptr,
                               .on_device = known != nullptr ? nullptr : pointer_to(given.value),
                               .capacity = given.capacity});
    }
    call.scratch = memory_.scratch + work.scratch_offset;
    call.scratch_size = work.scratch_size;
    call.entry = {.stops = reinterpret_cast<const std::uint64_t*>(memory_.arena + offsetof(run_state, stops)),
                  .watched_stops = source.stops.watched};
    // A speculative step runs in vain on the CPU too, so that a test there finds a wrong mark.
    if (source.predicate && work.step->traits.tests_predicate)
      call.entry.predicate = static_cast<const bool*>(address_of(*source.predicate));
    return call;
  }

  std::size_t word_of(register_id held) const {
    for (const parameter& given : plan_.program.parameters)
      if (const auto found = ranges::find(given.registers, held); found != given.registers.end())
        return given.word + static_cast<std::size_t>(found - given.registers.begin());
    throw internal_error("an argument that a launch binds belongs to no parameter");
  }

  /// Until the first launch they have what the first record holds.
  void note_bound_arguments(const step_node& work, graph_node& made) const {
    for (std::size_t index = 0; index < work.operands.size(); ++index) {
      if (!work.operands[index].is_bound)
        continue;
      made.bound.push_back(
          {.index = index, .word = word_of(work.operands[index].value.as<register_expr>()->id)});
      made.call.operands[index].known =
          memory_.mailbox + sizeof(launch_record) + made.bound.back().word * word_size;
    }
  }

  graph_node describe(const step_node& work, const node& source) const {
    const bool is_kernel = work.step->traits.form == native_form::kernel;
    graph_node made(is_kernel ? cudaGraphNodeTypeKernel : cudaGraphNodeTypeGraph);
    made.step = work.step;
    made.call = describe_call(work, source);
    note_bound_arguments(work, made);
    if (is_kernel)
      made.launch = work.step->describe_launch(made.call);
    const dim3 grid = made.launch.grid;
    return grid.x == 0 || grid.y == 0 || grid.z == 0 ? graph_node(cudaGraphNodeTypeEmpty) : made;
  }

  template <class Other>
  graph_node describe(const Other& /*form*/, const node& source) const {
    throw internal_error(detail::describe(plan_.program, source.statement) +
                         " has a node that is in no kernel");
  }

  const plan& plan_;
  const target& device_;
  const plan_resources& resources_;
  program_memory memory_;
};

} // namespace

graph_node::graph_node(cudaGraphNodeType type) : parameters{} {
  // CUDA wants every unused byte zero, and value initialisation covers only the union's first member.
  std::memset(static_cast<void*>(&parameters), 0, sizeof parameters);
  parameters.type = type;
}

graph_description describe_graph(const plan& lowered, const target& device, const plan_resources& resources) {
  graph_description graph;
  graph.reserve(lowered.program.nodes.size());
  graph_describer(lowered, device, resources).add_body(graph, lowered.program.nodes, {});
  return graph;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the kernel writes it.
void aim_setter(graph_node& setter, cudaGraphConditionalHandle target, unsigned* for_host) {
  const kir::condition_parameters aim{.handle = target, .for_host = for_host};
  std::memcpy(setter.arguments.data(), &aim, sizeof aim);
}

} // namespace weft::detail
