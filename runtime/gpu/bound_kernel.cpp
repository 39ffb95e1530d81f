#include "runtime/gpu/bound_kernel.hpp"

#include "runtime/cuda/cuda_check.hpp"
#include "runtime/gpu/raw_kernel.hpp"

#include <algorithm>
#include <cstring>

namespace weft::detail {

bound_kernel::bound_kernel(cudaGraphNode_t added, const graph_node& described,
                           const cudaKernelNodeParamsV2& parameters)
    : node_(added), bound_(described.bound), shape_{.func = parameters.func,
                                                    .gridDim = parameters.gridDim,
                                                    .blockDim = parameters.blockDim,
                                                    .sharedMemBytes = parameters.sharedMemBytes,
                                                    .kernelParams = nullptr,
                                                    .extra = nullptr},
      values_(described.launch.parameters) {}

void bound_kernel::bind(cudaGraphExec_t executable, const std::uint64_t* words) {
  const auto is_current = [&](const bound_argument& one) {
    return std::memcmp(values_[one.index].data(), words + one.word, values_[one.index].size()) == 0;
  };
  if (std::ranges::all_of(bound_, is_current))
    return;
  std::vector<std::vector<std::byte>> wanted = values_;
  for (const auto [index, word] : bound_)
    std::memcpy(wanted[index].data(), words + word, wanted[index].size());
  std::vector<void*> argument_list = addresses_of(wanted);
  cudaKernelNodeParams parameters = shape_;
  parameters.kernelParams = argument_list.data();
  check(cudaGraphExecKernelNodeSetParams(executable, node_, &parameters), "binding a kernel's arguments");
  values_ = std::move(wanted);
}

} // namespace weft::detail
