// What existing CUDA code has asked for survives its way into weft's graph.
#include "runtime/gpu/recording.hpp"
#include "runtime/integration/steps.hpp"

using namespace weft;
using namespace weft::testing;

namespace {

__global__ void count_blocks(int* blocks) {
  if (threadIdx.x == 0)
    atomicAdd(blocks, 1);
}

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
#define IN_CLUSTERS_OF_8 __cluster_dims__(8, 1, 1)
#else
#define IN_CLUSTERS_OF_8
#endif

__global__ void IN_CLUSTERS_OF_8 count_clustered_blocks(int* blocks) {
  if (threadIdx.x == 0)
    atomicAdd(blocks, 1);
}

cudaLaunchAttributeValue attribute_of_only_node(const program& compiled, cudaLaunchAttributeID attribute) {
  cudaGraphNode_t node = nullptr;
  std::size_t count = 1;
  cudaLaunchAttributeValue found{};
  REQUIRE(cudaGraphGetNodes(compiled.native_graph(), &node, &count) == cudaSuccess);
  REQUIRE(cudaGraphKernelNodeGetAttribute(node, attribute, &found) == cudaSuccess);
  return found;
}

bool gpu_has_clusters() {
  int supported = 0;
  REQUIRE(cudaDeviceGetAttribute(&supported, cudaDevAttrClusterLaunch, 0) == cudaSuccess);
  return supported != 0;
}

} // namespace

TEST_CASE("a captured kernel keeps its attributes" * gpu_only()) {
  const buffer<int> blocks(gpu(), 1024);
  const program compiled = compile(gpu(), capture(updates(blocks), [](cudaStream_t stream, int* target) {
                                     cudaLaunchAttribute given[3]{};
                                     given[0].id = cudaLaunchAttributeAccessPolicyWindow;
                                     given[0].val.accessPolicyWindow.base_ptr = target;
                                     given[0].val.accessPolicyWindow.num_bytes = 4096;
                                     given[1].id = cudaLaunchAttributePriority;
                                     given[1].val.priority = -1;
                                     given[2].id = cudaLaunchAttributePreferredSharedMemoryCarveout;
                                     given[2].val.sharedMemCarveout = 50;
                                     const cudaLaunchConfig_t config{.gridDim = 3,
                                                                     .blockDim = 1,
                                                                     .dynamicSmemBytes = 0,
                                                                     .stream = stream,
                                                                     .attrs = given,
                                                                     .numAttrs = 3};
                                     CHECK(cudaLaunchKernelEx(&config, count_blocks, target) == cudaSuccess);
                                   }));
  CHECK(
      attribute_of_only_node(compiled, cudaLaunchAttributeAccessPolicyWindow).accessPolicyWindow.num_bytes ==
      4096);
  CHECK(attribute_of_only_node(compiled, cudaLaunchAttributePriority).priority == -1);
  CHECK(
      attribute_of_only_node(compiled, cudaLaunchAttributePreferredSharedMemoryCarveout).sharedMemCarveout ==
      50);
  // cudaGraphExecGetFlags leaves out the flag that this leads to.
  CHECK(detail::examine(compiled.native_graph()).has_priorities);
  compiled.run();
  CHECK(blocks.to_host().front() == 3);
}

TEST_CASE("a kernel's own cluster size shapes its grid" * gpu_only()) {
  const buffer<int> blocks(gpu(), 1);
  const auto launched = [&](const launch_config& config) {
    return flow(launch_kernel(count_clustered_blocks, config, blocks));
  };
  if (!gpu_has_clusters()) {
    CHECK(refusal(launched({.grid = 8, .cluster = 8})) == doctest::Contains("need an sm_90 GPU"));
    return;
  }
  compile(gpu(), launched({.grid = full_occupancy, .block = 1024, .shared_bytes = 150'000})).run();
  CHECK(blocks.to_host().front() > 0);
  CHECK(blocks.to_host().front() % 8 == 0);
  CHECK(refusal(launched({.grid = 12})) == doctest::Contains("whole clusters"));
  CHECK(refusal(launched({.grid = 8, .cluster = 4})) == doctest::Contains("__cluster_dims__"));
}

TEST_CASE("a captured conditional node runs at the top level, and is refused by name in a body" *
          gpu_only()) {
  const buffer<int> x(gpu(), {1});
  const flow doubles = double_below(x, 100);
  const flow step = capture([=](cudaStream_t stream) {
                      embed(gpu(), doubles, stream, compile_options::unoptimised());
                    }).named("inner");
  compile(gpu(), step).run();
  CHECK(x.to_host().front() == 128);
  CHECK(refusal(when(true, step)) == doctest::Contains("\"inner\": it records a conditional node"));
}
