#pragma once

#include "lowering/ir/node.hpp"
#include "lowering/snippets/ptx_module.hpp"

#include <functional>
#include <limits>
#include <optional>
#include <string>

namespace weft::detail {

struct address_range {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

struct located_allocation {
  address_range bytes;
  memory_kind kind = memory_kind::device;
};

/// What only the runtime can find out about the user's memory and code. Any but `locate` may be empty.
struct target_lookups {
  /// Where the memory of a view lives.
  std::function<memory_kind(const void*)> locate{};
  /// The allocation that holds a byte.
  std::function<std::optional<located_allocation>(std::uint64_t)> allocation_at{};
  /// A `__device__` or `__constant__` variable of the module that holds a kernel.
  std::function<std::optional<address_range>(const void* kernel, const std::string& name)> variable{};
  /// Whether a precompiled kernel's code can be an end of a programmatic edge.
  std::function<bool(const void* kernel)> starts_early{};
  /// The launch bound of a kernel.
  std::function<int(const void* kernel)> most_threads{};
};

/// The first architecture with clusters and programmatic edges.
inline constexpr int first_cluster_architecture = 90;

/// Whether functions may be pasted, or else why not.
enum class pasting : std::uint8_t { allowed, turned_off, refused_by_driver };

/// All that lowering knows of a device.
struct target {
  std::string name;
  /// The CUDA ordinal, or -1 for the CPU.
  int ordinal = -1;
  int multiprocessors = 1;
  /// Of a block whose threads may each have 128 registers.
  int block_threads = 512;
  /// The most of a block, and of a multiprocessor.
  int most_block_threads = 1024;
  int multiprocessor_threads = 2048;
  /// The most shared memory of a block.
  std::size_t shared_bytes = std::size_t{48} << 10;
  /// The largest cluster, or 0.
  int cluster_blocks = 0;
  bool cooperative_launch = true;
  /// Under MPS, CUDA refuses a cooperative kernel inside a conditional node.
  bool cooperates_in_bodies = true;
  /// Whether the whole workflow goes into the body of a conditional node, which `embed` can be given.
  bool in_body = false;
  /// Whether it goes into a graph of the caller's at all. No thread of weft's then attends its launches.
  bool is_embedded = false;
  /// Whether a read past the reach of `neighbours` is to be found.
  bool checks_reach = false;
  double bytes_per_microsecond = 1;
  /// The CPU takes any PTX, as evidence.
  ptx_dialect reads{.version = std::numeric_limits<int>::max(),
                    .architecture = std::numeric_limits<int>::max()};
  pasting pastes = pasting::allowed;
  target_lookups lookups{};

  bool is_gpu() const { return ordinal >= 0; }
};

} // namespace weft::detail
