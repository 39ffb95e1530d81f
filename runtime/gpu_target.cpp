#include "runtime/gpu_target.hpp"

#include "runtime/backend.hpp"
#include "runtime/cuda_objects.hpp"

#include <weft/dsl/detail/storage.hpp>
#include <weft/runtime/devices.hpp>

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

namespace weft::detail {
namespace {

constexpr int first_cluster_architecture = 90;

cudaFuncAttributes attributes_of(const void* entry) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, entry), "loading a workflow's kernel");
  return attributes;
}

/// It is the code that must be new enough: older PTX runs on a new GPU without clusters and early starts.
bool has_cluster_code(const void* entry) {
  return attributes_of(entry).ptxVersion >= first_cluster_architecture;
}

kernel_limits query_limits(const void* entry, int threads, std::size_t frame_size, bool has_clusters) {
  const bool new_code = has_cluster_code(entry);
  kernel_limits limits;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&limits.blocks_per_multiprocessor, entry, threads,
                                                      frame_size),
        "sizing a kernel's grid");
  limits.blocks_per_multiprocessor = std::max(limits.blocks_per_multiprocessor, 1);
  if (has_clusters && new_code) {
    check(cudaFuncSetAttribute(entry, cudaFuncAttributeNonPortableClusterSizeAllowed, 1),
          "allowing large clusters");
    cudaLaunchConfig_t launch{};
    launch.gridDim = dim3(warp_width);
    launch.blockDim = dim3(static_cast<unsigned>(threads));
    launch.dynamicSmemBytes = frame_size;
    check(cudaOccupancyMaxPotentialClusterSize(&limits.cluster_blocks, entry, &launch), "sizing a cluster");
  }
  return limits;
}

open_operation read_functions(const void* finder, int ordinal) {
  constexpr std::string_view reading = "finding a step's device functions";
  const unique_stream stream = make_stream();
  const storage mailbox(gpu(ordinal), 1, sizeof(open_operation), memory_space::pinned);
  auto* found = static_cast<open_operation*>(mailbox.data());
  void* argument = static_cast<void*>(&found);
  check(cudaLaunchKernel(finder, dim3(), dim3(), &argument, 0, stream.get()), reading);
  check(cudaStreamSynchronize(stream.get()), reading);
  return *found;
}

} // namespace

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

target describe_gpu(int ordinal, std::string name) {
  // Kilohertz times bytes a transfer, at two transfers a cycle.
  const double bytes_per_millisecond = 2.0 * device_attribute(cudaDevAttrMemoryClockRate, ordinal) *
                                       device_attribute(cudaDevAttrGlobalMemoryBusWidth, ordinal) / 8;
  using question = std::tuple<const void*, int, std::size_t>;
  return {.name = std::move(name),
          .ordinal = ordinal,
          .multiprocessors = device_attribute(cudaDevAttrMultiProcessorCount, ordinal),
          .block_threads = max_block_threads,
          .cooperative_launch = device_attribute(cudaDevAttrCooperativeLaunch, ordinal) != 0,
          .bytes_per_microsecond = std::max(bytes_per_millisecond / 1000, 1000.0),
          .limits =
              [answers = std::map<question, kernel_limits>{},
               has_clusters = device_attribute(cudaDevAttrClusterLaunch, ordinal) != 0](
                  const kernel_description& kernel, int threads, std::size_t frame_size) mutable {
                const question asked{kernel.entry, threads, round_up(frame_size, 4096)};
                if (!answers.contains(asked))
                  answers[asked] = query_limits(kernel.entry, threads, std::get<2>(asked), has_clusters);
                return answers[asked];
              },
          .starts_early =
              [answers = std::map<const void*, bool>{}](const void* entry) mutable {
                if (!answers.contains(entry))
                  answers[entry] = has_cluster_code(entry);
                return answers[entry];
              },
          .read_functions =
              [known = std::map<const void*, open_operation>{}, ordinal](const void* finder) mutable {
                if (!known.contains(finder))
                  known[finder] = read_functions(finder, ordinal);
                return known[finder];
              },
          .most_threads = [](const void* entry) { return attributes_of(entry).maxThreadsPerBlock; },
          .locate = [ordinal](const void* address) { return locate_memory(address, ordinal); }};
}

target as_context_has_it(target whole) {
  whole.cooperates_in_bodies = device_attribute(cudaDevAttrMpsEnabled, whole.ordinal) == 0;
  const int usable = usable_multiprocessors(whole.ordinal);
  if (std::exchange(whole.multiprocessors, usable) != usable) {
    // CUDA does not tell how many of those lie together, as the blocks of a cluster must.
    whole.limits = [limits = whole.limits](const kernel_description& kernel, int threads,
                                           std::size_t frame_size) {
      return kernel_limits{.blocks_per_multiprocessor =
                               limits(kernel, threads, frame_size).blocks_per_multiprocessor};
    };
  }
  return whole;
}

} // namespace weft::detail
