#include "lowering/graph/node_parameters.hpp"
#include "runtime/cuda/cuda_objects.hpp"
#include "runtime/integration/steps.hpp"

using namespace weft;
using namespace weft::testing;
using detail::unique_executable;
using detail::unique_graph;

namespace {

struct caller {
  /// Launches `graph` twice, and checks each time that it leaves `expected` in `x`.
  void replay(const unique_graph& graph, int expected) const {
    cudaGraphExec_t made = nullptr;
    REQUIRE(cudaGraphInstantiate(&made, graph.get()) == cudaSuccess);
    const unique_executable executable(made);
    for (int launch = 0; launch < 2; ++launch) {
      REQUIRE(cudaGraphLaunch(made, stream.get()) == cudaSuccess);
      REQUIRE(cudaStreamSynchronize(stream.get()) == cudaSuccess);
      CHECK(x.to_host() == std::vector{expected});
    }
  }

  void begin() const {
    REQUIRE(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal) == cudaSuccess);
  }

  unique_graph end() const {
    cudaGraph_t made = nullptr;
    REQUIRE(cudaStreamEndCapture(stream.get(), &made) == cudaSuccess);
    return unique_graph(made);
  }

  /// Sets the low byte of `x`.
  void enqueue_low_byte(int value) const {
    REQUIRE(cudaMemsetAsync(x.data(), value, 1, stream.get()) == cudaSuccess);
  }

  buffer<int> x{gpu(), 1};
  detail::unique_stream stream = detail::make_stream();
};

std::size_t count_nodes(cudaGraph_t graph) {
  std::size_t count = 0;
  REQUIRE(cudaGraphGetNodes(graph, nullptr, &count) == cudaSuccess);
  return count;
}

} // namespace

TEST_CASE_FIXTURE(caller, "a workflow joins the caller's capture, as often as it is asked to" * gpu_only()) {
  const flow work = double_below(x, 100);
  for (const setting& one : settings()) {
    INFO("options: ", one.name);
    begin();
    enqueue_low_byte(1);
    embed(gpu(), work, stream.get(), one.options);
    enqueue_increment(x.data(), stream.get());
    const unique_graph graph = end();
    // The embedding is gone, and this would free its memory if the graph did not own it.
    static_cast<void>(compile(gpu(), work));
    replay(graph, 129);
  }
}

TEST_CASE_FIXTURE(caller, "a workflow goes into the caller's graph twice, and reports passes and failures" *
                              gpu_only()) {
  const unique_graph graph = detail::make_graph();
  const var<int> fails(gpu());
  const embedding first = embed(gpu(), set_to_one(x) >> double_below(x, 10), graph.get());
  const embedding second =
      embed(gpu(), require(!fails, "on purpose") >> double_below(x, 100), graph.get(), first.exits());
  replay(graph, 128);
  CHECK(first.report().passes("double") == 4);
  CHECK(second.report().passes("double") == 3);
  fails.set(1);
  replay(graph, 16);
  CHECK_ERROR(second.report(), device_error, "on purpose");
  CHECK(second.report().passes("double") == 0);
}

TEST_CASE_FIXTURE(caller, "what cannot be embedded is refused, and leaves the graph and the capture sound" *
                              gpu_only()) {
  const flow work = double_below(x, 100);
  CHECK_ERROR(embed(gpu(), work, stream.get()), usage_error, "call cudaStreamBeginCapture first");
  const unique_graph graph = detail::make_graph();
  CHECK_ERROR(embed(gpu(), repeat(param<int>(), work), graph.get()), usage_error, "use a var or a view");
  const flow throws = capture([](cudaStream_t) { throw std::runtime_error("on purpose"); });
  CHECK_ERROR(embed(gpu(), work >> throws, graph.get()), usage_error, "on purpose");
  CHECK(count_nodes(graph.get()) == 0);

  const program compiled = compile(gpu(), work);
  begin();
  enqueue_low_byte(5);
  CHECK_ERROR(compiled.launch(stream.get()), usage_error, "embed(...)");
  const flow allocates = capture([](cudaStream_t own) {
    void* room = nullptr;
    CHECK(cudaMallocAsync(&room, 1, own) == cudaSuccess);
    CHECK(cudaFreeAsync(room, own) == cudaSuccess);
  });
  CHECK_ERROR(embed(gpu(), allocates, stream.get()), usage_error, "enqueue it on the stream yourself");
  embed(gpu(), flow(), stream.get());
  enqueue_increment(x.data(), stream.get());
  replay(end(), 6);
}

TEST_CASE_FIXTURE(caller, "a workflow in the caller's conditional body keeps the rules of one" * gpu_only()) {
  const unique_graph graph = detail::make_graph();
  detail::graph_node branch(cudaGraphNodeTypeConditional);
  cudaConditionalNodeParams& conditional = branch.parameters.conditional;
  conditional.type = cudaGraphCondTypeIf;
  conditional.size = 1;
  REQUIRE(cudaGraphConditionalHandleCreate(&conditional.handle, graph.get(), 1, cudaGraphCondAssignDefault) ==
          cudaSuccess);
  cudaGraphNode_t added = nullptr;
#if CUDART_VERSION >= 13000
  REQUIRE(cudaGraphAddNode(&added, graph.get(), nullptr, nullptr, 0, &branch.parameters) == cudaSuccess);
#else
  REQUIRE(cudaGraphAddNode(&added, graph.get(), nullptr, 0, &branch.parameters) == cudaSuccess);
#endif
  cudaGraph_t body = conditional.phGraph_out[0];
  const flow calls_host = on_host([] {});
  const flow allocates = capture([](cudaStream_t own) {
    void* room = nullptr;
    CHECK(cudaMallocAsync(&room, 1, own) == cudaSuccess);
    CHECK(cudaFreeAsync(room, own) == cudaSuccess);
  });
  CHECK_ERROR(embed(gpu(), calls_host, body), usage_error, "cannot call the host inside");
  CHECK_ERROR(embed(gpu(), allocates, body), usage_error, "CUDA forbids in a conditional body");
  CHECK(count_nodes(body) == 0);

  REQUIRE(cudaStreamBeginCaptureToGraph(stream.get(), body, nullptr, nullptr, 0,
                                        cudaStreamCaptureModeGlobal) == cudaSuccess);
  CHECK_ERROR(embed(gpu(), calls_host, stream.get()), usage_error, "cannot call the host inside");
  embed(gpu(), set_to_one(x) >> double_below(x, 100), stream.get(), compile_options::unoptimised());
  REQUIRE(cudaStreamEndCapture(stream.get(), &body) == cudaSuccess);
  replay(graph, 128);

  // A graph that merely holds a conditional node is no body.
  CHECK_NOTHROW(embed(gpu(), calls_host, graph.get(), {added}));
  replay(graph, 128);
}

TEST_CASE_FIXTURE(caller, "a program shows its graph" * gpu_only()) {
  const program compiled = compile(gpu(), double_below(x, 100), compile_options::unoptimised());
  CHECK(count_nodes(compiled.native_graph()) >= 2);
  CHECK(compiled.native_executable() != nullptr);
}

TEST_CASE("the CPU has no graph to join" * cpu_only()) {
  CHECK_ERROR(embed(cpu(), flow(), cudaGraph_t{}), usage_error, "for cpu(), use compile");
}
