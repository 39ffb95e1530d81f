#include "handwritten/copy.hpp"

#include "handwritten/enqueue.hpp"

namespace bench {
namespace {

__global__ void copy_by_fours(const float* __restrict__ from, float* __restrict__ to, unsigned count) {
  const unsigned first = (blockIdx.x * blockDim.x + threadIdx.x) * 4;
  if (first + 4 <= count)
    *reinterpret_cast<float4*>(to + first) = *reinterpret_cast<const float4*>(from + first);
  else
    for (unsigned i = first; i < count; ++i)
      to[i] = from[i];
}

} // namespace

std::vector<form> copy_forms(cudaStream_t stream, const device_array<float>& source,
                             const device_array<float>& target) {
  const auto count = static_cast<unsigned>(source.size());
  const auto by_runtime = [=, from = source.data(), to = target.data()] {
    check_cuda(cudaMemcpyAsync(to, from, count * sizeof(float), cudaMemcpyDeviceToDevice, stream));
  };
  const auto by_kernel = [=, from = source.data(), to = target.data()] {
    enqueue(stream, {.blocks = static_cast<int>((count + 1023) / 1024), .threads = 256}, copy_by_fours, from,
            to, count);
  };
  return {{.name = "cudaMemcpyAsync", .run = by_runtime}, {.name = "kernel", .run = by_kernel}};
}

} // namespace bench
