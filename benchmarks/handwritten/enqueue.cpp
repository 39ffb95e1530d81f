#include "handwritten/enqueue.hpp"

#include <algorithm>

namespace bench {
namespace {

cudaLaunchAttribute attribute_for(launch_shape shape) {
  cudaLaunchAttribute attribute{};
  switch (shape.kind) {
  case launch_kind::plain:
    break;
  case launch_kind::programmatic:
    attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attribute.val.programmaticStreamSerializationAllowed = 1;
    break;
  case launch_kind::cluster:
    attribute.id = cudaLaunchAttributeClusterDimension;
    attribute.val.clusterDim.x = shape.blocks;
    attribute.val.clusterDim.y = 1;
    attribute.val.clusterDim.z = 1;
    break;
  case launch_kind::cooperative:
    attribute.id = cudaLaunchAttributeCooperative;
    attribute.val.cooperative = 1;
    break;
  }
  return attribute;
}

} // namespace

launch_shape shape_for(int elements, int blocks_per_multiprocessor, int threads) {
  const int needed = (elements + threads - 1) / threads;
  return {.blocks = std::min(needed, blocks_per_multiprocessor * multiprocessor_count()), .threads = threads};
}

launch_shape with_early_start(launch_shape shape, bool programmatic) {
  shape.kind = programmatic ? launch_kind::programmatic : launch_kind::plain;
  return shape;
}

bool built_for_sm_90(const void* kernel) {
  cudaFuncAttributes attributes{};
  check_cuda(cudaFuncGetAttributes(&attributes, kernel));
  return attributes.ptxVersion >= 90;
}

void enqueue_untyped(cudaStream_t stream, launch_shape shape, const void* kernel, void** arguments) {
  cudaLaunchAttribute attribute = attribute_for(shape);
  cudaLaunchConfig_t configuration{};
  configuration.gridDim = dim3(shape.blocks);
  configuration.blockDim = dim3(shape.threads);
  configuration.dynamicSmemBytes = shape.shared_bytes;
  configuration.stream = stream;
  configuration.attrs = &attribute;
  configuration.numAttrs = shape.kind == launch_kind::plain ? 0 : 1;
  check_cuda(cudaLaunchKernelExC(&configuration, kernel, arguments));
}

} // namespace bench
