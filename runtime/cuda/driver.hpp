#pragma once

#include <cuda.h>

#include <string_view>

// The driver's functions, for what the runtime cannot do, or does only by making a context or by replacing
// the caller's pending error. They are looked up, so that a program needs no driver in order to start.
namespace weft::detail {

struct driver_functions {
  decltype(&cuCtxGetCurrent) current_context;
  decltype(&cuCtxSetCurrent) set_context;
  decltype(&cuCtxGetDevice) context_device;
  decltype(&cuCtxGetId) context_id;
  decltype(&cuCtxGetDevResource) context_resource;
  decltype(&cuCtxGetExecAffinity) context_affinity;
  decltype(&cuDevicePrimaryCtxRetain) retain_primary;
  decltype(&cuDevicePrimaryCtxGetState) primary_state;
  decltype(&cuThreadExchangeStreamCaptureMode) exchange_capture_mode;
  decltype(&cuEventQuery) query_event;
  decltype(&cuStreamIsCapturing) stream_is_capturing;
  decltype(&cuStreamQuery) query_stream;
  decltype(&cuGraphNodeGetType) node_type;
  decltype(&cuGraphKernelNodeGetParams) kernel_parameters;
  decltype(&cuGraphKernelNodeSetParams) set_kernel_parameters;
  decltype(&cuGraphMemsetNodeGetParams) fill_parameters;
  decltype(&cuGraphMemcpyNodeGetParams) copy_parameters;
  decltype(&cuGraphNodeSetParams) set_parameters;
  decltype(&cuGraphAddKernelNode) add_kernel;
  decltype(&cuGraphKernelNodeGetAttribute) kernel_attribute;
  decltype(&cuGraphKernelNodeSetAttribute) set_kernel_attribute;
  decltype(&cuPointerGetAttributes) pointer_attributes;
  decltype(&cuFuncGetModule) function_module;
  decltype(&cuModuleGetGlobal) module_variable;
  decltype(&cuDeviceGetDevResource) device_resource;
  decltype(&cuDevResourceGenerateDesc) describe_resources;
  decltype(&cuGreenCtxCreate) create_green;
  decltype(&cuGreenCtxDestroy) destroy_green;
  decltype(&cuGreenCtxStreamCreate) create_green_stream;
  decltype(&cuStreamCreateWithPriority) create_stream;
  decltype(&cuStreamDestroy) destroy_stream;
};

/// Only the first call can throw, and `gpu()` makes that.
const driver_functions& driver();

/// As `check`, for the driver's functions.
void check_driver(CUresult status, std::string_view doing);

} // namespace weft::detail
