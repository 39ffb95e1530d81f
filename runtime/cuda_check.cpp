#include "runtime/cuda_check.hpp"

#include <weft/dsl/errors.hpp>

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
  throw cuda_error("CUDA failed while " + std::string(doing) + ": " + cudaGetErrorString(status) + " (" +
                       cudaGetErrorName(status) + "); " + std::string(remedy_for(status)),
                   status);
}

} // namespace weft::detail
