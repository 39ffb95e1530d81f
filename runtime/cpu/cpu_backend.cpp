#include "runtime/cpu/cpu_backend.hpp"

#include "runtime/core/ordered_allocation.hpp"
#include "runtime/cpu/cpu_executor.hpp"
#include "runtime/cuda/cuda_check.hpp"
#include "runtime/cuda/gpu_target.hpp"

#include <weft/dsl/core/errors.hpp>
#include <weft/runtime/devices.hpp>

#include <fmt/format.h>

#include <sys/sysinfo.h>

#include <cstdlib>
#include <cstring>
#include <limits>

namespace weft {
namespace detail {
namespace {

/// Unlike `gpu_count`, this takes a driver that is too old for none, since the CPU needs neither.
bool sees_gpu() {
  int count = 0;
  ignore_failure(cudaGetDeviceCount(&count));
  return count > 0;
}

/// A system that overcommits grants more than this, and then kills the process that touches it.
std::size_t host_memory() {
  struct sysinfo host{};
  return sysinfo(&host) == 0 ? (host.totalram + host.totalswap) * host.mem_unit
                             : std::numeric_limits<std::size_t>::max();
}

struct free_block {
  void operator()(void* data) const noexcept { std::free(data); }
};

using host_block = std::unique_ptr<void, free_block>;

class host_allocation final : public ordered_allocation {
public:
  host_allocation(host_block memory, std::size_t bytes, memory_space space)
      : ordered_allocation(memory.get(), bytes, space), memory_(std::move(memory)) {}

  void initialise(const void* from, std::size_t bytes) const override { transfer(data(), from, bytes); }

private:
  void transfer(void* to, const void* from, std::size_t bytes) const override {
    std::memmove(to, from, bytes);
  }

  host_block memory_;
};

class cpu_backend final : public device_backend {
public:
  std::string name() const override { return "cpu"; }
  int ordinal() const noexcept override { return -1; }

  std::unique_ptr<allocation> allocate(std::size_t bytes, memory_space space) override {
    const std::size_t rounded = round_up(bytes, scratch_alignment);
    host_block data(bytes > host_memory_ ? nullptr : std::aligned_alloc(scratch_alignment, rounded));
    if (!data)
      throw error(fmt::format(
          "out of host memory while allocating {} bytes; free other buffers, or use a smaller problem",
          bytes));
    std::memset(data.get(), 0, bytes);
    return std::make_unique<host_allocation>(std::move(data), bytes, space);
  }

  /// A very small GPU, so that small tests meet several blocks, tiles and every kind of team.
  target describe() override {
    return {.name = name(),
            .ordinal = ordinal(),
            .multiprocessors = 4,
            .block_threads = warp_width,
            .most_block_threads = 2 * warp_width,
            .multiprocessor_threads = 2 * warp_width,
            .shared_bytes = 8 << 10,
            .cluster_blocks = 3,
            .checks_reach = true,
            .bytes_per_microsecond = 100'000,
            .lookups = {.locate =
                            [](const void* address) {
                              return sees_gpu() ? locate_memory(address, -1) : memory_kind::device;
                            },
                        .allocation_at = own_allocation_at,
                        .starts_early = [](const void*) { return true; }}};
  }

  std::unique_ptr<executor> instantiate(graph_description graph, const ir& /*program*/,
                                        const compile_options& options) override {
    return make_cpu_executor(std::move(graph), options.shuffle_seed);
  }

  bool allows_in_body(const graph_node& held, const ir& /*program*/) override {
    return held.parameters.type != cudaGraphNodeTypeHost;
  }

private:
  std::size_t host_memory_ = host_memory();
};

} // namespace

device_backend& cpu_runtime() {
  static auto* const backend = new cpu_backend;
  return *backend;
}

} // namespace detail

device cpu() { return device(detail::cpu_runtime()); }

} // namespace weft
