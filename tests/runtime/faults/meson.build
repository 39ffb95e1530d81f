# The linker sends each of these calls through cuda_calls.cpp.
cuda_calls = [
  'cudaDeviceGetAttribute', 'cudaDeviceGetStreamPriorityRange', 'cudaDriverGetVersion', 'cudaEventCreateWithFlags',
  'cudaEventDestroy', 'cudaEventRecord', 'cudaEventSynchronize', 'cudaFree', 'cudaFreeAsync',
  'cudaFreeHost', 'cudaFuncGetAttributes', 'cudaFuncSetAttribute', 'cudaGetDeviceCount',
  'cudaGetDriverEntryPointByVersion', 'cudaGraphChildGraphNodeGetGraph', 'cudaGraphConditionalHandleCreate',
  'cudaGraphCreate', 'cudaGraphDestroy', 'cudaGraphExecDestroy', 'cudaGraphExecKernelNodeSetParams',
  'cudaGraphExecUpdate', 'cudaGraphGetNodes', 'cudaGraphInstantiate',
  'cudaGraphInstantiateWithParams', 'cudaGraphKernelNodeGetAttribute', 'cudaGraphKernelNodeSetAttribute',
  'cudaGraphLaunch', 'cudaGraphRetainUserObject', 'cudaHostAlloc', 'cudaInitDevice', 'cudaLaunchKernel',
  'cudaGetFuncBySymbol', 'cudaLibraryGetKernel', 'cudaLibraryLoadData', 'cudaLibraryUnload',
  'cudaMalloc', 'cudaMallocAsync', 'cudaMemcpyAsync', 'cudaMemsetAsync',
  'cudaOccupancyMaxActiveBlocksPerMultiprocessor', 'cudaOccupancyMaxActiveClusters',
  'cudaOccupancyMaxPotentialClusterSize', 'cudaPointerGetAttributes', 'cudaSetDevice', 'cudaStreamBeginCapture',
  'cudaStreamBeginCaptureToGraph', 'cudaStreamCreateWithFlags', 'cudaStreamDestroy',
  'cudaStreamEndCapture', 'cudaStreamIsCapturing', 'cudaStreamSynchronize', 'cudaStreamWaitEvent',
  'cudaUserObjectCreate', 'cudaUserObjectRelease',
]
if cuda.version().version_compare('>=13')
  cuda_calls += ['cudaGetDeviceProperties', 'cudaGraphAddNode', 'cudaStreamGetCaptureInfo', 'cudaStreamUpdateCaptureDependencies']
else
  cuda_calls += ['cudaGetDeviceProperties_v2', 'cudaGraphAddNode_v2', 'cudaStreamGetCaptureInfo_v3', 'cudaStreamUpdateCaptureDependencies_v2']
endif
test('every_cuda_call_is_intercepted', find_program('check_calls.sh'), args: [weft_library, cuda_calls], suite: 'unit')

sources = files(
  'cuda_calls.cpp',
  'errors_test.cpp',
  'heap.cpp',
  'increments.cu',
  'injection_test.cpp',
  'kernel_cache_test.cpp',
  'limits_test.cpp',
  'neighbours_test.cpp',
  'other_code_test.cpp',
  'platform_test.cpp',
  'reset_test.cpp',
  'soak_test.cpp',
  'steps.cu',
  'threads_test.cpp',
  'lost_context_test.cpp',
)

other_code = []
foreach name, code : {'ptx_80': 'arch=compute_80,code=compute_80', 'sm_75': 'arch=compute_75,code=sm_75'}
  other_code += custom_target(
    command: [build_for, '@INPUT@', '@OUTPUT@', name, '-gencode=' + code],
    depfile: f'increments_@name@.o.d',
    input: 'increments.cu',
    output: f'increments_@name@.o',
  )
endforeach

test_programs += {
  'faults': {
    'sources': sources,
    'objects': other_code,
    'cpp_args': '-DWEFT_CUDA_CALLS=WEFT_INTERCEPT(' + ')WEFT_INTERCEPT('.join(cuda_calls) + ')',
    'link_args': '-Wl,--wrap=' + ',--wrap='.join(cuda_calls),
  },
}
suites_of += {
  'faults_injection_test': ['gpu uninstrumented'],
  'faults_kernel_cache_test': ['gpu uninstrumented'],
  'faults_limits_test': ['cpu', 'gpu uninstrumented'],
  'faults_lost_context_test': ['gpu uninstrumented'],
  'faults_neighbours_test': ['gpu uninstrumented'],
  'faults_other_code_test': ['cpu', 'gpu uninstrumented'],
  'faults_platform_test': ['unit'],
  'faults_reset_test': ['gpu uninstrumented'],
  'faults_soak_test': ['cpu', 'gpu uninstrumented alone'],
  'faults_threads_test': ['cpu', 'gpu uninstrumented'],
}
processes_of += {'faults_lost_context_test': {'_passes_on': '*passes on', '_passes_off': '*passes off'}}
