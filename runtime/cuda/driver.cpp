#include "runtime/cuda/driver.hpp"

#include "runtime/cuda/cuda_check.hpp"

#include <dlfcn.h>

namespace weft::detail {
namespace {

/// Converts to whichever function has the name, as CUDA 12.8 declares it.
struct named {
  const char* name;

  template <class Function>
  operator Function*() const {
    constexpr std::string_view finding = "finding the driver's functions";
    void* found = nullptr;
    cudaDriverEntryPointQueryResult result = cudaDriverEntryPointSuccess;
    check(cudaGetDriverEntryPointByVersion(name, &found, 12080, cudaEnableDefault, &result), finding);
    if (result != cudaDriverEntryPointSuccess)
      throw_cuda_error(cudaErrorCallRequiresNewerDriver, finding);
    return reinterpret_cast<Function*>(found);
  }
};

driver_functions look_up() {
  // The runtime lets go of the driver at exit, possibly before the destructor of a static buffer asks it.
  dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NODELETE);
  return {.current_context = named{"cuCtxGetCurrent"},
          .set_context = named{"cuCtxSetCurrent"},
          .context_device = named{"cuCtxGetDevice"},
          .context_id = named{"cuCtxGetId"},
          .context_resource = named{"cuCtxGetDevResource"},
          .context_affinity = named{"cuCtxGetExecAffinity"},
          .retain_primary = named{"cuDevicePrimaryCtxRetain"},
          .primary_state = named{"cuDevicePrimaryCtxGetState"},
          .exchange_capture_mode = named{"cuThreadExchangeStreamCaptureMode"},
          .query_event = named{"cuEventQuery"},
          .stream_is_capturing = named{"cuStreamIsCapturing"},
          .query_stream = named{"cuStreamQuery"},
          .node_type = named{"cuGraphNodeGetType"},
          .kernel_parameters = named{"cuGraphKernelNodeGetParams"},
          .set_kernel_parameters = named{"cuGraphKernelNodeSetParams"},
          .fill_parameters = named{"cuGraphMemsetNodeGetParams"},
          .copy_parameters = named{"cuGraphMemcpyNodeGetParams"},
          .set_parameters = named{"cuGraphNodeSetParams"},
          .add_kernel = named{"cuGraphAddKernelNode"},
          .kernel_attribute = named{"cuGraphKernelNodeGetAttribute"},
          .set_kernel_attribute = named{"cuGraphKernelNodeSetAttribute"},
          .pointer_attributes = named{"cuPointerGetAttributes"},
          .function_module = named{"cuFuncGetModule"},
          .module_variable = named{"cuModuleGetGlobal"},
          .device_resource = named{"cuDeviceGetDevResource"},
          .describe_resources = named{"cuDevResourceGenerateDesc"},
          .create_green = named{"cuGreenCtxCreate"},
          .destroy_green = named{"cuGreenCtxDestroy"},
          .create_green_stream = named{"cuGreenCtxStreamCreate"},
          .create_stream = named{"cuStreamCreateWithPriority"},
          .destroy_stream = named{"cuStreamDestroy"}};
}

} // namespace

const driver_functions& driver() {
  static const driver_functions found = look_up();
  return found;
}

void check_driver(CUresult status, std::string_view doing) {
  // The driver and the runtime number their errors alike.
  if (status != CUDA_SUCCESS)
    throw_cuda_error(static_cast<cudaError_t>(status), doing);
}

} // namespace weft::detail
