#include "runtime/cuda/cuda_check.hpp"

#include <weft/dsl/core/errors.hpp>

#include <fmt/format.h>

#include <string>

namespace weft::detail {
namespace {

std::string_view remedy_for(cudaError_t status) {
  switch (status) {
  case cudaErrorMemoryAllocation:
    return "free other buffers, or use a smaller problem";
  case cudaErrorNoKernelImageForDevice:
  case cudaErrorInvalidDeviceFunction:
    return "the program has no code for this GPU; compile it, and weft, with nvcc's -arch for the GPU";
  case cudaErrorUnsupportedPtxVersion:
    return "the driver is older than the toolkit; update it, or compile with nvcc's -arch for this GPU";
  case cudaErrorIllegalAddress:
  case cudaErrorMisalignedAddress:
  case cudaErrorInvalidAddressSpace:
  case cudaErrorIllegalInstruction:
  case cudaErrorInvalidPc:
  case cudaErrorHardwareStackError:
  case cudaErrorAssert:
  case cudaErrorLaunchFailure:
  case cudaErrorLaunchTimeout:
    return "device code faulted, so the CUDA context is lost with all its data, and the process has to "
           "restart; find the step with compute-sanitizer, or run the workflow on cpu()";
  default:
    return "check that the GPU and its driver are in order with nvidia-smi";
  }
}

} // namespace

void throw_cuda_error(cudaError_t status, std::string_view doing) {
  throw cuda_error(fmt::format("CUDA failed while {}: {} ({}); {}", doing, cudaGetErrorString(status),
                               cudaGetErrorName(status), remedy_for(status)),
                   status);
}

} // namespace weft::detail
