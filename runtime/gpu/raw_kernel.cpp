#include "runtime/gpu/raw_kernel.hpp"

#include "runtime/cuda/cuda_check.hpp"
#include "runtime/cuda/gpu_context.hpp"
#include "runtime/cuda/gpu_target.hpp"

#include <weft/dsl/core/errors.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <string>
#include <utility>

namespace weft::detail {
namespace {

std::uint64_t volume(dim3 shape) { return std::uint64_t{shape.x} * shape.y * shape.z; }

std::uint64_t limit_of(cudaDeviceAttr attribute) {
  return static_cast<std::uint64_t>(device_attribute(attribute, gpu_context::in_scope().ordinal()));
}

void check_limit(std::uint64_t asked, std::uint64_t most, const std::string& what,
                 const std::string& remedy) {
  if (asked > most)
    throw usage_error(
        fmt::format("it asks for {} {}, and the GPU allows this kernel {}; {}", asked, what, most, remedy));
}

/// Takes over the cluster that the kernel declares with `__cluster_dims__`.
void adopt_cluster(kernel_launch& launch, const cudaFuncAttributes& attributes) {
  const dim3 declared(attributes.requiredClusterWidth, attributes.requiredClusterHeight,
                      attributes.requiredClusterDepth);
  if (volume(declared) == 0)
    return;
  const dim3 asked = std::exchange(launch.cluster, declared);
  if (volume(asked) != 1 && (asked.x != declared.x || asked.y != declared.y || asked.z != declared.z))
    throw usage_error("its cluster differs from the kernel's __cluster_dims__; leave the cluster out");
}

void prepare_block(kernel_launch& launch) {
  const cudaFuncAttributes attributes = attributes_of(launch.entry);
  adopt_cluster(launch, attributes);
  if (volume(launch.block) == 0)
    throw usage_error("its block has no threads; give each side of it 1 or more");
  check_limit(volume(launch.block), static_cast<std::uint64_t>(attributes.maxThreadsPerBlock),
              "threads a block", "use a smaller block");
  check_limit(launch.block.z, limit_of(cudaDevAttrMaxBlockDimZ), "threads along z", "use a flatter block");
  check_limit(launch.shared_bytes,
              limit_of(cudaDevAttrMaxSharedMemoryPerBlockOptin) - attributes.sharedSizeBytes,
              "bytes of shared memory", "use smaller tiles");
  if (launch.shared_bytes != 0)
    allow_shared_memory(launch.entry, launch.shared_bytes);
}

cudaLaunchConfig_t one_cluster(const kernel_launch& launch) {
  cudaLaunchConfig_t config{};
  config.gridDim = launch.cluster;
  config.blockDim = launch.block;
  config.dynamicSmemBytes = launch.shared_bytes;
  return config;
}

void prepare_cluster(const kernel_launch& launch) {
  if (volume(launch.cluster) == 0)
    throw usage_error("its cluster has no blocks; give each side of it 1 or more");
  if (volume(launch.cluster) == 1)
    return;
  if (limit_of(cudaDevAttrClusterLaunch) == 0)
    throw usage_error("it asks for clusters, which need an sm_90 GPU or later; leave the cluster out");
  if (std::cmp_greater(volume(launch.cluster), portable_cluster))
    check(cudaFuncSetAttribute(launch.entry, cudaFuncAttributeNonPortableClusterSizeAllowed, 1),
          "allowing large clusters");
  const cudaLaunchConfig_t config = one_cluster(launch);
  int most = 0;
  check(cudaOccupancyMaxPotentialClusterSize(&most, launch.entry, &config), "sizing a cluster");
  check_limit(volume(launch.cluster), static_cast<std::uint64_t>(most), "blocks a cluster",
              "use a smaller cluster");
}

std::uint64_t resident_blocks(const kernel_launch& launch) {
  int count = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
            &count, launch.entry, static_cast<int>(volume(launch.block)), launch.shared_bytes),
        "sizing a kernel's grid");
  const auto most =
      static_cast<std::uint64_t>(count) * usable_multiprocessors(gpu_context::in_scope().ordinal());
  if (volume(launch.cluster) == 1)
    return most;
  cudaLaunchAttribute shape{};
  shape.id = cudaLaunchAttributeClusterDimension;
  shape.val.clusterDim = {.x = launch.cluster.x, .y = launch.cluster.y, .z = launch.cluster.z};
  cudaLaunchConfig_t config = one_cluster(launch);
  config.attrs = &shape;
  config.numAttrs = 1;
  check(cudaOccupancyMaxActiveClusters(&count, launch.entry, &config), "sizing a kernel's grid");
  return std::min(most, static_cast<std::uint64_t>(count) * volume(launch.cluster));
}

} // namespace

/// The limit belongs to the function, which other programs may share, so it only ever rises.
void allow_shared_memory(const void* entry, std::size_t bytes) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (std::cmp_greater(bytes, attributes_of(entry).maxDynamicSharedSizeBytes))
    check(cudaFuncSetAttribute(entry, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(bytes)),
          "allowing a kernel more shared memory");
}

dim3 prepare_launch(kernel_launch& launch) {
  prepare_block(launch);
  prepare_cluster(launch);
  dim3 grid = launch.grid;
  const dim3 cluster = launch.cluster;
  if (launch.fits_device) {
    const std::uint64_t fitting = resident_blocks(launch) / grid.y / grid.z / cluster.x * cluster.x;
    grid.x =
        static_cast<unsigned>(std::min<std::uint64_t>(grid.x, std::max<std::uint64_t>(fitting, cluster.x)));
  }
  const std::string stride = "use fewer blocks, each of which strides over the work";
  check_limit(grid.x, limit_of(cudaDevAttrMaxGridDimX), "blocks along x", stride);
  check_limit(std::max(grid.y, grid.z), limit_of(cudaDevAttrMaxGridDimY), "blocks along y or z", stride);
  if (grid.x % cluster.x != 0 || grid.y % cluster.y != 0 || grid.z % cluster.z != 0)
    throw usage_error(
        "its grid is not made of whole clusters; round each side up to a multiple of the cluster's");
  if (launch.cooperative)
    check_limit(volume(grid), limit_of(cudaDevAttrCooperativeLaunch) != 0 ? resident_blocks(launch) : 0,
                "cooperative blocks", "set the grid to full_occupancy, and stride over the work");
  return grid;
}

std::vector<void*> addresses_of(std::vector<std::vector<std::byte>>& parameters) {
  std::vector<void*> addresses;
  addresses.reserve(parameters.size());
  for (std::vector<std::byte>& bytes : parameters)
    addresses.push_back(bytes.data());
  return addresses;
}

int cuda_priority(priority level) {
  int least = 0;
  int greatest = 0;
  check(cudaDeviceGetStreamPriorityRange(&least, &greatest), "asking for the GPU's priorities");
  return least + (greatest - least) * static_cast<int>(level) / static_cast<int>(priority::highest);
}

} // namespace weft::detail
