#include "runtime/cuda/gpu_target.hpp"

#include "runtime/core/ordered_allocation.hpp"
#include "runtime/cuda/cuda_objects.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <utility>

namespace weft::detail {
namespace {

/// It is the code that must be new enough: older PTX runs on a new GPU without clusters and early starts.
bool has_cluster_code(const void* entry) {
  return attributes_of(entry).ptxVersion >= first_cluster_architecture;
}

/// The PTX that the driver of that CUDA release reads, as far as weft knows the releases.
int newest_ptx(int driver_version) {
  const int major = driver_version / 1000;
  const int minor = driver_version % 1000 / 10;
  if (major == 12)
    return 79 + minor;
  return major == 13 ? 90 + minor : std::numeric_limits<int>::max();
}

std::optional<located_allocation> allocation_at(std::uint64_t address) {
  if (const auto own = own_allocation_at(address))
    return own;
  CUdeviceptr start = 0;
  std::size_t size = 0;
  unsigned type = 0;
  std::array asked{CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                   CU_POINTER_ATTRIBUTE_MEMORY_TYPE};
  std::array<void*, asked.size()> answers{&start, &size, &type};
  if (driver().pointer_attributes(asked.size(), asked.data(), answers.data(), address) != CUDA_SUCCESS ||
      address < start || address - start >= size)
    return std::nullopt;
  return located_allocation{.bytes = {.begin = start, .end = start + size},
                            .kind = type == CU_MEMORYTYPE_HOST ? memory_kind::pinned : memory_kind::device};
}

std::optional<address_range> find_variable(const void* kernel, const std::string& name) {
  cudaFunction_t function = nullptr;
  check(cudaGetFuncBySymbol(&function, kernel), "loading a workflow's kernel");
  CUmodule module = nullptr;
  CUdeviceptr start = 0;
  std::size_t size = 0;
  if (driver().function_module(&module, function) != CUDA_SUCCESS ||
      driver().module_variable(&start, &size, module, name.c_str()) != CUDA_SUCCESS)
    return std::nullopt;
  return address_range{.begin = start, .end = start + size};
}

} // namespace

cudaFuncAttributes attributes_of(const void* entry) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, entry), "loading a workflow's kernel");
  return attributes;
}

int device_attribute(cudaDeviceAttr attribute, int ordinal) {
  int found = 0;
  check(cudaDeviceGetAttribute(&found, attribute, ordinal), "reading the GPU's properties");
  return found;
}

int usable_multiprocessors(int ordinal) {
  auto count = static_cast<unsigned>(device_attribute(cudaDevAttrMultiProcessorCount, ordinal));
  const gpu_context context = gpu_context::in_scope();
  if (CUdevResource share{};
      context != context.as_primary() &&
      driver().context_resource(context.handle(), &share, CU_DEV_RESOURCE_TYPE_SM) == CUDA_SUCCESS)
    count = std::min(count, share.sm.smCount);
  if (CUexecAffinityParam limit{};
      device_attribute(cudaDevAttrMpsEnabled, ordinal) != 0 &&
      driver().context_affinity(&limit, CU_EXEC_AFFINITY_TYPE_SM_COUNT) == CUDA_SUCCESS &&
      limit.param.smCount.val > 0)
    count = std::min(count, limit.param.smCount.val);
  return static_cast<int>(count);
}

memory_kind locate_memory(const void* address, int ordinal) {
  // Without a context, pinned memory has no address on the device.
  std::optional<context_scope> scope;
  if (ordinal >= 0)
    scope.emplace(gpu_context::of_caller(ordinal));
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, address), "locating a view's memory");
  if (attributes.type == cudaMemoryTypeDevice)
    return attributes.device == ordinal ? memory_kind::device : memory_kind::other_device;
  if (ordinal < 0 || attributes.type == cudaMemoryTypeManaged)
    return memory_kind::device;
  return attributes.type == cudaMemoryTypeHost && attributes.devicePointer == address ? memory_kind::pinned
                                                                                      : memory_kind::pageable;
}

target describe_gpu(int ordinal, std::string name, int driver_version) {
  // Kilohertz times bytes a transfer, at two transfers a cycle.
  const double bytes_per_millisecond = 2.0 * device_attribute(cudaDevAttrMemoryClockRate, ordinal) *
                                       device_attribute(cudaDevAttrGlobalMemoryBusWidth, ordinal) / 8;
  const auto attribute = [&](cudaDeviceAttr which) { return device_attribute(which, ordinal); };
  return {
      .name = std::move(name),
      .ordinal = ordinal,
      .multiprocessors = attribute(cudaDevAttrMultiProcessorCount),
      .multiprocessor_threads = attribute(cudaDevAttrMaxThreadsPerMultiProcessor),
      .shared_bytes = static_cast<std::size_t>(attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)),
      .cluster_blocks = attribute(cudaDevAttrClusterLaunch) != 0 ? portable_cluster : 0,
      .cooperative_launch = attribute(cudaDevAttrCooperativeLaunch) != 0,
      .bytes_per_microsecond = std::max(bytes_per_millisecond / 1000, 1000.0),
      .reads = {.version = newest_ptx(driver_version),
                .architecture = 10 * attribute(cudaDevAttrComputeCapabilityMajor) +
                                attribute(cudaDevAttrComputeCapabilityMinor),
                .suffix = 'a'},
      .lookups = {.locate = [ordinal](const void* address) { return locate_memory(address, ordinal); },
                  .allocation_at = allocation_at,
                  .variable = find_variable,
                  .starts_early =
                      [answers = std::map<const void*, bool>{}](const void* entry) mutable {
                        if (!answers.contains(entry))
                          answers[entry] = has_cluster_code(entry);
                        return answers[entry];
                      },
                  .most_threads = [](const void* entry) { return attributes_of(entry).maxThreadsPerBlock; }}};
}

target as_context_has_it(target whole) {
  whole.cooperates_in_bodies = device_attribute(cudaDevAttrMpsEnabled, whole.ordinal) == 0;
  const int usable = usable_multiprocessors(whole.ordinal);
  // CUDA does not tell how many of a share lie together, as the blocks of a cluster must.
  if (std::exchange(whole.multiprocessors, usable) != usable)
    whole.cluster_blocks = 0;
  return whole;
}

} // namespace weft::detail
