#include "runtime/gpu/capture_context.hpp"

#include "runtime/gpu/lone_kernel.hpp"
#include "runtime/gpu/raw_kernel.hpp"

#include <utility>

namespace weft::detail {
namespace {

constexpr std::string_view moving = "taking over a recorded step";

void move_kernel(cudaGraphNode_t node, CUcontext context) {
  CUDA_KERNEL_NODE_PARAMS launch{};
  check_driver(driver().kernel_parameters(node, &launch), moving);
  if (std::exchange(launch.ctx, context) != context)
    check_driver(driver().set_kernel_parameters(node, &launch), moving);
}

void move_fill(cudaGraphNode_t node, CUcontext context) {
  CUDA_MEMSET_NODE_PARAMS fill{};
  check_driver(driver().fill_parameters(node, &fill), moving);
  CUgraphNodeParams moved{};
  moved.type = CU_GRAPH_NODE_TYPE_MEMSET;
  moved.memset = {.dst = fill.dst,
                  .pitch = fill.pitch,
                  .value = fill.value,
                  .elementSize = fill.elementSize,
                  .width = fill.width,
                  .height = fill.height,
                  .ctx = context};
  check_driver(driver().set_parameters(node, &moved), moving);
}

void move_copy(cudaGraphNode_t node, CUcontext context) {
  CUgraphNodeParams moved{};
  moved.type = CU_GRAPH_NODE_TYPE_MEMCPY;
  check_driver(driver().copy_parameters(node, &moved.memcpy.copyParams), moving);
  moved.memcpy.copyCtx = context;
  check_driver(driver().set_parameters(node, &moved), moving);
}

} // namespace

capture_context::capture_context() {
  const gpu_context context = gpu_context::in_scope();
  CUdevResource all{};
  CUdevResourceDesc description = nullptr;
  if (context != context.as_primary() ||
      driver().device_resource(context.ordinal(), &all, CU_DEV_RESOURCE_TYPE_SM) != CUDA_SUCCESS ||
      driver().describe_resources(&description, &all, 1) != CUDA_SUCCESS ||
      driver().create_green(&green_, description, context.ordinal(), CU_GREEN_CTX_DEFAULT_STREAM) !=
          CUDA_SUCCESS)
    green_ = nullptr;
}

capture_context::~capture_context() {
  if (green_ != nullptr)
    driver().destroy_green(green_);
}

cudaError_t destroy_capture_stream(cudaStream_t stream) {
  return static_cast<cudaError_t>(driver().destroy_stream(stream));
}

capture_stream capture_context::make_stream(priority level) const {
  const int number = cuda_priority(level);
  cudaStream_t made = nullptr;
  check_driver(green_ != nullptr ? driver().create_green_stream(&made, green_, CU_STREAM_NON_BLOCKING, number)
                                 : driver().create_stream(&made, CU_STREAM_NON_BLOCKING, number),
               "creating a stream");
  return capture_stream(made);
}

void capture_context::move_out(std::span<const cudaGraphNode_t> recorded) const {
  if (green_ == nullptr)
    return;
  CUcontext context = gpu_context::in_scope().handle();
  for (cudaGraphNode_t node : recorded) {
    const cudaGraphNodeType type = type_of_node(node);
    if (type == cudaGraphNodeTypeKernel) {
      move_kernel(node, context);
    } else if (type == cudaGraphNodeTypeMemset) {
      move_fill(node, context);
    } else if (type == cudaGraphNodeTypeMemcpy) {
      move_copy(node, context);
    } else if (type == cudaGraphNodeTypeGraph) {
      cudaGraph_t child = nullptr;
      check(cudaGraphChildGraphNodeGetGraph(node, &child), moving);
      move_out(nodes_of(child));
    }
  }
}

std::vector<cudaGraphNode_t> nodes_of(cudaGraph_t graph) {
  constexpr std::string_view examining = "examining a recorded step";
  std::size_t count = 0;
  check(cudaGraphGetNodes(graph, nullptr, &count), examining);
  std::vector<cudaGraphNode_t> nodes(count);
  if (count > 0)
    check(cudaGraphGetNodes(graph, nodes.data(), &count), examining);
  return nodes;
}

} // namespace weft::detail
