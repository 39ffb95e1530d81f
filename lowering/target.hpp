#pragma once

#include <weft/dsl/device.hpp>
#include <weft/lowering/detail/kernel_description.hpp>

#include <cstddef>
#include <functional>
#include <string>

namespace weft::detail {

enum class memory_kind : std::uint8_t { device, pinned, pageable, other_device };

/// What a device can do with one kernel.
struct kernel_limits {
  int blocks_per_multiprocessor = 1;
  /// The largest cluster, or 0 where the device or the kernel's code predates clusters.
  int cluster_blocks = 0;
};

/// All that lowering knows of a device.
struct target {
  std::string name;
  /// The CUDA ordinal, or -1 for the CPU.
  int ordinal = -1;
  int multiprocessors = 1;
  int block_threads = max_block_threads;
  bool cooperative_launch = true;
  /// Under MPS, CUDA refuses a cooperative kernel inside a conditional node.
  bool cooperates_in_bodies = true;
  /// Whether the whole workflow goes into the body of a conditional node, which `embed` can be given.
  bool in_body = false;
  double bytes_per_microsecond = 1;

  /// For blocks of `threads` threads with `frame_size` bytes of shared memory.
  std::function<kernel_limits(const kernel_description&, int threads, std::size_t frame_size)> limits;
  /// Whether a kernel's code can be an end of a programmatic edge.
  std::function<bool(const void* entry)> starts_early;
  /// Runs a `compiled_operation::finder`. Empty for the CPU, which needs none.
  std::function<open_operation(const void* finder)> read_functions = nullptr;
  /// The launch bound of a kernel. Empty for the CPU.
  std::function<int(const void* entry)> most_threads = nullptr;
  /// Where the memory of a view lives.
  std::function<memory_kind(const void*)> locate;
};

} // namespace weft::detail
