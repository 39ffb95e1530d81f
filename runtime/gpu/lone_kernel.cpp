#include "runtime/gpu/lone_kernel.hpp"

#include "runtime/cuda/cuda_check.hpp"
#include "runtime/cuda/driver.hpp"

#include <array>
#include <cstring>

// The runtime cannot describe a kernel that another library's runtime registered, so this asks the driver.
namespace weft::detail {
namespace {

constexpr std::string_view copying = "copying a recorded kernel";

bool is_ordinary_kernel(cudaGraphNode_t node) {
  if (type_of_node(node) != cudaGraphNodeTypeKernel)
    return false;
  cudaLaunchAttributeValue together{};
  cudaLaunchAttributeValue grouped{};
  check(cudaGraphKernelNodeGetAttribute(node, cudaLaunchAttributeCooperative, &together), copying);
  check(cudaGraphKernelNodeGetAttribute(node, cudaLaunchAttributeClusterDimension, &grouped), copying);
  return together.cooperative == 0 && grouped.clusterDim.x == 0;
}

/// All that a kernel node can have, but those that make it other than ordinary.
constexpr std::array attributes{cudaKernelNodeAttributeAccessPolicyWindow,
                                cudaKernelNodeAttributePriority,
                                cudaKernelNodeAttributeClusterSchedulingPolicyPreference,
                                cudaKernelNodeAttributeMemSyncDomainMap,
                                cudaKernelNodeAttributeMemSyncDomain,
#if CUDART_VERSION >= 13000
                                cudaKernelNodeAttributeNvlinkUtilCentricScheduling,
#endif
                                cudaKernelNodeAttributePreferredSharedMemoryCarveout};

void copy_attributes(cudaGraphNode_t original, cudaGraphNode_t copy) {
  for (const cudaKernelNodeAttrID number : attributes) {
    const auto attribute = static_cast<CUkernelNodeAttrID>(number);
    CUkernelNodeAttrValue wanted{};
    CUkernelNodeAttrValue usual{};
    if (driver().kernel_attribute(original, attribute, &wanted) == CUDA_SUCCESS &&
        (driver().kernel_attribute(copy, attribute, &usual) != CUDA_SUCCESS ||
         std::memcmp(wanted.pad, usual.pad, sizeof wanted.pad) != 0))
      check_driver(driver().set_kernel_attribute(copy, attribute, &wanted), copying);
  }
}

} // namespace

cudaGraphNodeType type_of_node(cudaGraphNode_t node) {
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
  check_driver(driver().node_type(node, &type), "examining a recorded step");
  // The driver and the runtime number them alike.
  return static_cast<cudaGraphNodeType>(type);
}

cudaGraphNode_t copy_lone_kernel(cudaGraph_t recorded, cudaGraph_t graph,
                                 std::span<const cudaGraphNode_t> sources) {
  std::size_t count = 0;
  check(cudaGraphGetNodes(recorded, nullptr, &count), copying);
  if (count != 1)
    return nullptr;
  cudaGraphNode_t original = nullptr;
  check(cudaGraphGetNodes(recorded, &original, &count), copying);
  if (!is_ordinary_kernel(original))
    return nullptr;

  CUDA_KERNEL_NODE_PARAMS parameters{};
  check_driver(driver().kernel_parameters(original, &parameters), copying);
  cudaGraphNode_t added = nullptr;
  check_driver(driver().add_kernel(&added, graph, sources.data(), sources.size(), &parameters), copying);
  copy_attributes(original, added);
  return added;
}

} // namespace weft::detail
