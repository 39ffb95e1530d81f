#include "launch/problem.hpp"

#include "handwritten/graph.hpp"
#include "handwritten/kernel.hpp"

namespace bench::launch {
namespace {

__global__ void set_condition(const int* enabled, cudaGraphConditionalHandle handle) {
  cudaGraphSetConditional(handle, *enabled != 0 ? 1 : 0);
}

__global__ void write_ramp(binding bound) {
  for_each_index(bound.count, [&](int i) { bound.target[i] = ramp(i, bound.offset); });
}

__global__ void write_ramp_if_enabled(binding bound) {
  if (*bound.enabled != 0)
    for_each_index(bound.count, [&](int i) { bound.target[i] = ramp(i, bound.offset); });
}

} // namespace

void measure_baselines(trial& current, problem& request) {
  cudaStream_t stream = current.stream();
  const binding first = request.view();
  const launch_shape shape = shape_for(first.count);

  cudaGraphNode_t writer = nullptr;
  const graph built([&](chain& root) {
    const cudaGraphConditionalHandle handle = root.make_handle();
    root.add_kernel(one_thread, set_condition, first.enabled, handle);
    writer =
        root.add_conditional(handle, cudaGraphCondTypeIf, 1).front().add_kernel(shape, write_ramp, first);
  });
  const auto measure = [&](const char* variant, const graph& launched, void (*kernel)(binding)) {
    current.measure(variant, request, [&] {
      if (request.rebinds())
        launched.update_kernel(writer, shape, kernel, request.view());
      launched.launch(stream);
    });
  };
  measure("hand_plain", built, write_ramp);
  const graph fused(
      [&](chain& root) { writer = root.add_kernel(shape, write_ramp_if_enabled, request.view()); });
  measure("hand_captured", fused, write_ramp_if_enabled);
}

} // namespace bench::launch
