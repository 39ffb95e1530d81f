#pragma once

#include <weft/dsl/core/config.hpp>
#include <weft/dsl/core/data_type.hpp>

#include <cstddef>
#include <cstdint>

// A user's function with its type erased. nvcc compiles it three ways: as a snippet that `compile` pastes
// into the kernels it generates, as a kernel of its own, and for `cpu()`.
namespace weft::detail {

/// The comments say what the argument's operand is.
enum class parameter_kind : std::uint8_t {
  element_in,  // the array's address
  element_out, // the same
  array,       // a `raw_array`
  scalar,      // its value
  reference,   // a var's address
  position,    // unused
  row,         // the number of columns
  column,      // the same
  failure,     // a `failure_place`
  sums,        // a `sums_place`
  tile,        // a `tile_place`, which code generation fills in
};

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): a function has only a few.
struct parameter_type {
  parameter_kind kind = parameter_kind::scalar;
  /// That of an element, a scalar or a sum.
  data_type type;
  /// Whether a snippet takes the address of that, and not its value.
  bool by_address = false;
};

/// A step fails by storing the launch's number, so nothing has to be cleared for the next launch.
struct failure_place {
  std::uint64_t* stamp;
  std::uint64_t launch;
};

/// Where `adds` keeps its sums, which may be in shared memory, and tells of a key that is out of range.
struct sums_place {
  void* data;
  index_t size;
  failure_place outside;
};

/// What a kernel gives a `tiles` that is pasted into it. Each of its blocks works on several tiles at a time.
struct tile_place {
  /// The shared memory of the first, which the others' follows.
  std::byte* shared;
  std::uint64_t tiles_in_block;
  /// For the CPU.
  std::uint64_t shuffle_seed;
};

/// What a reduction stores at its `failure_place` for a result that does not fit its target.
struct misfit_report {
  std::uint64_t stamp;
  index_t number;
  index_t is_signed;
};

/// One operand of a function that is not pasted: at `place`, or in `words` if that is null.
struct function_operand {
  const void* place;
  std::uint64_t words[2];
};

/// One call of a function on the CPU, for the elements from `begin` to `end`.
struct host_call {
  const void* closure;
  const function_operand* operands;
  index_t begin;
  index_t end;
  /// For a reduction, its operator, and at `result` a total to go on from.
  const void* combine;
  void* result;
};

/// A kernel as its file registered it with the CUDA runtime.
struct registered_kernel {
  const char* name = nullptr;
  const void* fat_binary = nullptr;
  /// Tells its file from any that was loaded at the same address before.
  std::uint64_t file = 0;
};

/// Nothing if `kernel` is no snippet of a file that uses this copy of the library.
registered_kernel find_snippet(const void* kernel);

struct function_type {
  const parameter_type* parameters = nullptr;
  std::size_t parameter_count = 0;
  data_type result;
  /// `__global__` functions. The snippet is never launched.
  const void* snippet = nullptr;
  const void* own_kernel = nullptr;
  /// The `find_snippet` of the shared library or program that holds them.
  registered_kernel (*find)(const void*) = nullptr;
  /// Null if the function is only for the device.
  void (*run_on_host)(const host_call&) = nullptr;
  /// A reduction's operator, which has no kernel of its own. A reduction's last parameter is a `failure`
  /// that its function does not see, for a `misfit_report`.
  const function_type* combine = nullptr;
};

/// A larger function object stays in memory. A smaller one is among a kernel's parameters.
inline constexpr std::size_t max_inline_closure = 512;
/// Larger elements would crowd out the registers, and an output's unchanged members would be copied.
inline constexpr std::size_t max_staged_size = 32;
inline constexpr std::size_t max_scalar_in_registers = 64;

inline constexpr int warp_width = 32;
/// Neighbouring elements that a thread takes with one vectorised load.
inline constexpr int vector_width = 4;
/// A warp takes a chunk of an array whose length is a multiple of this.
inline constexpr index_t chunk_granule = 256;
/// The carries of this many chunks of one segment are combined ahead of the rest.
inline constexpr index_t chunks_in_run = 64;

} // namespace weft::detail
