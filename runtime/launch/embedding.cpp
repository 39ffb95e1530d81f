#include "runtime/core/launch_failure.hpp"
#include "runtime/cuda/retired.hpp"
#include "runtime/gpu/graph_builder.hpp"
#include "runtime/gpu/instantiate.hpp"
#include "runtime/gpu/recording.hpp"
#include "runtime/launch/faults.hpp"
#include "runtime/launch/lower.hpp"
#include "runtime/launch/pass_counts.hpp"
#include "runtime/launch/runtime_of.hpp"

#include <weft/dsl/core/errors.hpp>
#include <weft/runtime/embedding.hpp>

namespace weft {
namespace detail {

struct embedded_state {
  embedded_state(const target& description, loaded_plan lowered)
      : loaded(std::move(lowered)), nodes(loaded.describe(description)) {}
  embedded_state(const embedded_state&) = delete;
  embedded_state& operator=(const embedded_state&) = delete;

  ~embedded_state() {
    try {
      if (loaded.program().keeps_records && loaded.exists())
        throw_failure(0);
    } catch (...) {
      const launch_failure unseen(std::current_exception(), {});
    }
  }

  /// Throws the first failure among the records after that of launch `latest`, and clears them all.
  void throw_failure(std::uint64_t latest) const {
    fault_report oldest{};
    for (std::uint64_t number = latest + 1; number <= latest + launch_ring_size; ++number)
      if (const fault_report found = std::exchange(loaded.record(number).problem, {}); oldest.mark == 0)
        oldest = found;
    if (oldest.mark != 0)
      throw_fault(loaded, oldest);
  }

  loaded_plan loaded;
  graph_description nodes;
  std::vector<cudaGraphNode_t> exits;
};

namespace {

void require_gpu(device where) {
  if (!where.is_gpu())
    throw usage_error("embed adds nodes to a CUDA graph, so it needs a gpu(); for cpu(), use compile");
}

/// CUDA has no query for this. But an update is refused outright for a graph that a node owns,
/// where any other graph is compared and found to differ.
bool is_conditional_body(cudaGraph_t graph) {
  cudaGraphExec_t made = nullptr;
  check(cudaGraphInstantiate(&made, make_graph().get(), 0), "examining the graph to embed in");
  const unique_executable empty(made);
  cudaGraphExecUpdateResultInfo result{};
  const cudaError_t status = cudaGraphExecUpdate(made, graph, &result);
  ignore_failure(status);
  return status != cudaSuccess && status != cudaErrorGraphExecUpdateFailure;
}

embedding add_workflow(device where, const syntax_ptr& workflow, cudaGraph_t graph,
                       const std::vector<cudaGraphNode_t>& after, const compile_options& options,
                       bool in_capture) {
  if (graph == nullptr)
    throw usage_error("embed was given no graph; make one with cudaGraphCreate");
  if (options.host_drives != host_control::none)
    throw usage_error(
        "the host cannot drive part of a graph that it does not launch; leave host_drives unset");
  // In a capture, the destructors of what the user's functions hold could break it.
  if (!in_capture)
    release_retired();
  target description = runtime_of(where).describe();
  description.is_embedded = true;
  description.in_body = is_conditional_body(graph);
  const auto state =
      std::make_shared<embedded_state>(description, lower(where, workflow, description, options));
  const ir& program = state->loaded.program();
  if (!program.parameters.empty())
    throw usage_error(
        "an embedded workflow has no launch of its own to bind a param or a slot; use a var or a view");
  // Nodes cannot all be taken out of the caller's graph again, so whatever will fail has to do so here.
  if (!description.in_body) {
    instantiate_graph(state->nodes, program);
  } else if (!state->nodes.empty()) {
    graph_description branch = inside_branch(state->nodes, program);
    instantiate_graph(branch, program);
  }
  for (const graph_node& added : state->nodes)
    if (in_capture && added.recorded_in_place)
      refuse(program, added.statement,
             "it records an allocation, an event or a conditional node, which cannot be added to a running "
             "capture; enqueue it "
             "on the stream yourself");
  keep_with_graph(graph, state);
  state->exits =
      exits_among(graph_builder(program).add(graph, state->nodes, description.in_body, after), state->nodes);
  if (state->nodes.empty())
    state->exits = after;
  return embedding(state);
}

} // namespace

embedding embed_in_graph(device where, const syntax_ptr& workflow, cudaGraph_t graph,
                         const std::vector<cudaGraphNode_t>& after, const compile_options& options) {
  require_gpu(where);
  return in_context(gpu_context::of_caller(where.ordinal()),
                    [&] { return add_workflow(where, workflow, graph, after, options, false); });
}

embedding embed_in_capture(device where, const syntax_ptr& workflow, cudaStream_t stream,
                           const compile_options& options) {
  require_gpu(where);
  const gpu_context context = gpu_context::of_caller(where.ordinal());
  const context_scope scope(context);
  const capture_state before = state_of_capture(stream);
  if (before.status != cudaErrorStreamCaptureImplicit)
    check(before.status, "examining the stream to embed in");
  if (before.graph == nullptr)
    throw usage_error(
        "embed was given a stream that is not being captured, or whose capture has failed; call "
        "cudaStreamBeginCapture first, or compile the workflow and launch it on the stream");
  embedding added = in_context(
      context, [&] { return add_workflow(where, workflow, before.graph, before.ends, options, true); });
  continue_capture_after(stream, added.exits());
  return added;
}

} // namespace detail

const std::vector<cudaGraphNode_t>& embedding::exits() const { return state_->exits; }

run_report embedding::report() const {
  using namespace detail;
  const loaded_plan& loaded = state_->loaded;
  run_report made;
  if (!loaded.program().keeps_records)
    return made;
  const std::uint64_t latest = loaded.launches_begun();
  made.loops = read_passes(loaded.program(), &loaded.record(latest));
  state_->throw_failure(latest);
  return made;
}

} // namespace weft
