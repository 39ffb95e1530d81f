#include "lowering/node_parameters.hpp"

#include "lowering/node_queries.hpp"

#include <algorithm>
#include <cstring>

namespace weft::detail {
namespace {

/// More edges than this into or out of a `parallel` go by way of an empty node, so that two wide forks do not
/// multiply.
constexpr std::size_t max_fan_in = 8;

class graph_describer {
public:
  graph_describer(const plan& lowered, const target& device, std::byte* arena, std::byte* mailbox)
      : plan_(lowered), device_(device), arena_(arena), mailbox_(mailbox) {}

  /// Adds `nodes` to `graph` after the nodes `entry`, and returns those that nothing waits for.
  std::vector<int> add_block(graph_description& graph, const block& nodes,
                             const std::vector<int>& entry) const {
    std::vector<std::vector<int>> exits;
    std::vector<bool> awaited(nodes.size());
    for (const node& current : nodes) {
      std::vector<int> after = current.after.empty() ? entry : std::vector<int>{};
      for (const int earlier : current.after) {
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
    std::ranges::sort(nodes);
    nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
    return nodes;
  }

  std::vector<int> add_node(graph_description& graph, const node& current, std::vector<int> after) const {
    if (current.kind != node_kind::parallel)
      return {append(graph, describe_node(current), current, after)};
    after = narrowed(graph, std::move(after), current);
    std::vector<int> exits = current.bodies.empty() ? after : std::vector<int>{};
    for (const block& branch : current.bodies) {
      const std::vector<int> last = add_block(graph, branch, after);
      exits.insert(exits.end(), last.begin(), last.end());
    }
    return narrowed(graph, distinct(std::move(exits)), current);
  }

  std::vector<int> narrowed(graph_description& graph, std::vector<int> ends, const node& parallel) const {
    if (ends.size() > max_fan_in)
      return {append(graph, graph_node(cudaGraphNodeTypeEmpty), parallel, ends)};
    return ends;
  }

  int append(graph_description& graph, graph_node added, const node& source,
             const std::vector<int>& after) const {
    added.source = &source;
    added.statement = source.statement;
    added.handle = source.handle;
    if (source.kind == node_kind::region || source.kind == node_kind::native)
      added.urgency = urgency_of(plan_.program, source);
    added.starts_early = after.size() == 1 && overlaps(added);
    for (const int earlier : after)
      added.after.push_back(
          {.from = earlier, .programmatic = added.starts_early && overlaps(graph[earlier])});
    graph.push_back(std::move(added));
    return static_cast<int>(graph.size() - 1);
  }

  /// Whether the node can be an end of a programmatic edge.
  bool overlaps(const graph_node& end) const {
    if (end.step != nullptr)
      return plan_.programmatic_edges && end.parameters.type == cudaGraphNodeTypeKernel &&
             end.step->traits.tests_gate && device_.starts_early(end.launch.entry);
    return plan_.programmatic_edges && end.kernel != nullptr &&
           (end.team == team_kind::one_block || end.team == team_kind::spread) &&
           device_.starts_early(end.kernel->entry);
  }

  graph_node describe_node(const node& current) const {
    if (current.kind == node_kind::region)
      return describe_kernel(current);
    if (current.kind == node_kind::native)
      return std::visit([&](const auto& work) { return describe_native(work, current); },
                        current.actions.front().native);
    graph_node made(cudaGraphNodeTypeConditional);
    cudaConditionalNodeParams& conditional = made.parameters.conditional;
    conditional.type = current.is_switch ? cudaGraphCondTypeSwitch : cudaGraphCondTypeIf;
    if (current.kind == node_kind::loop)
      conditional.type = cudaGraphCondTypeWhile;
    conditional.size = static_cast<unsigned>(current.bodies.size());
    for (const block& body : current.bodies)
      add_block(made.bodies.emplace_back(), body, {});
    return made;
  }

  graph_node describe_kernel(const node& region) const {
    graph_node made(cudaGraphNodeTypeKernel);
    cudaKernelNodeParamsV2& launch = made.parameters.kernel;
    launch.func = const_cast<void*>(region.kernel->entry);
    launch.gridDim = dim3(static_cast<unsigned>(region.team.blocks));
    launch.blockDim = dim3(static_cast<unsigned>(region.team.threads));
    launch.sharedMemBytes = static_cast<unsigned>(region.frame_size);
    made.kernel = region.kernel;
    made.team = region.team.kind;
    made.arguments = {.arena = arena_,
                      .mailbox = mailbox_,
                      .image = arena_ + region.image_offset,
                      .image_size = static_cast<std::uint32_t>(region.image_size),
                      .record_size = static_cast<std::uint32_t>(plan_.record_size()),
                      .handle = 0,
                      .condition = nullptr,
                      .scalars_are_ready = false};
    return made;
  }

  std::byte* staging() const { return mailbox_ + plan_.staging_offset(); }

  void* pointer_to(cell_id held) const {
    const cell& found = plan_.program.cells[held];
    return found.address != nullptr ? found.address : arena_ + found.home;
  }

  void* pointer_to(const address& place, const node& user) const {
    if (place.base == address::space::argument)
      return pointer_to(user.actions.front().arguments[place.offset].cell);
    if (place.base == address::space::absolute)
      return reinterpret_cast<void*>(place.offset); // NOLINT(performance-no-int-to-ptr): it was a pointer.
    return (place.base == address::space::arena ? arena_ : staging()) + place.offset;
  }

  static graph_node describe_native(std::monostate /*nothing*/, const node& /*source*/) {
    return graph_node(cudaGraphNodeTypeEmpty);
  }

  graph_node describe_native(const copy_node& work, const node& source) const {
    graph_node made(cudaGraphNodeTypeMemcpy);
    cudaMemcpy3DParms& copy = made.parameters.memcpy.copyParams;
    copy.srcPtr = {
        .ptr = pointer_to(work.source, source), .pitch = work.bytes, .xsize = work.bytes, .ysize = 1};
    copy.dstPtr = {
        .ptr = pointer_to(work.target, source), .pitch = work.bytes, .xsize = work.bytes, .ysize = 1};
    copy.extent = {.width = work.bytes, .height = 1, .depth = 1};
    copy.kind = cudaMemcpyDefault;
    return made;
  }

  graph_node describe_native(const fill_node& work, const node& source) const {
    graph_node made(cudaGraphNodeTypeMemset);
    cudaMemsetParamsV2& fill = made.parameters.memset;
    fill.dst = pointer_to(work.target, source);
    fill.value = work.pattern;
    fill.elementSize = work.pattern_size;
    fill.width = work.count;
    fill.height = 1;
    return made;
  }

  graph_node describe_native(const host_node& work, const node& /*source*/) const {
    graph_node made(cudaGraphNodeTypeHost);
    made.host_function = [function = plan_.program.host_functions[work.function], base = staging()] {
      function(base);
    };
    return made;
  }

  native_call describe_call(const step_node& work, const node& source) const {
    const action& doer = source.actions.front();
    native_call call;
    for (const argument& given : doer.arguments)
      call.operands.push_back({.known = given.constant ? given.constant->bytes.get() : nullptr,
                               .on_device = given.constant ? nullptr : pointer_to(given.cell),
                               .capacity = work.capacities[call.operands.size()]});
    call.scratch = arena_ + plan_.scratch_offset() + work.scratch_offset;
    call.scratch_size = work.scratch_size;
    // A speculative step runs in vain on the CPU too, so that a test there finds a wrong mark.
    const bool is_guarded = source.guard != no_cell && work.step->traits.tests_gate;
    call.entry = {.guard = is_guarded ? static_cast<const unsigned*>(pointer_to(source.guard)) : nullptr,
                  .stops = reinterpret_cast<const std::uint64_t*>(arena_ + offsetof(run_state, stops)),
                  .watched_stops = source.watched_stops};
    return call;
  }

  graph_node describe_native(const step_node& work, const node& source) const {
    const bool is_kernel = work.step->traits.form == native_form::kernel;
    graph_node made(is_kernel ? cudaGraphNodeTypeKernel : cudaGraphNodeTypeGraph);
    made.step = work.step;
    made.call = describe_call(work, source);
    if (is_kernel)
      made.launch = work.step->describe_launch(made.call);
    const dim3 grid = made.launch.grid;
    return grid.x == 0 || grid.y == 0 || grid.z == 0 ? graph_node(cudaGraphNodeTypeEmpty) : made;
  }

  const plan& plan_;
  const target& device_;
  std::byte* arena_;
  std::byte* mailbox_;
};

} // namespace

graph_node::graph_node(cudaGraphNodeType type) : parameters{} {
  // CUDA wants every unused byte zero, and value initialisation covers only the union's first member.
  std::memset(static_cast<void*>(&parameters), 0, sizeof parameters);
  parameters.type = type;
}

graph_description describe_graph(const plan& lowered, const target& device, std::byte* arena,
                                 std::byte* mailbox) {
  graph_description graph;
  graph.reserve(lowered.program.body.size());
  graph_describer(lowered, device, arena, mailbox).add_block(graph, lowered.program.body, {});
  return graph;
}

} // namespace weft::detail
