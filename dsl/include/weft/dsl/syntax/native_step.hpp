#pragma once

#include <weft/dsl/core/kernel_predicate.hpp>
#include <weft/dsl/core/priority.hpp>
#include <weft/dsl/syntax/syntax.hpp>

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

// Steps that are graph nodes of their own, rather than parts of a generated kernel.
namespace weft::detail {

/// One argument of a native step. An array, and a var that the step takes by address, is a `raw_array`.
struct placed_operand {
  /// The value, in host memory, if `compile` knows it.
  const void* known = nullptr;
  /// Otherwise, where the device holds it when the step runs. For `may_fail`, a `std::uint64_t` that the
  /// step makes non-zero to fail.
  void* on_device = nullptr;
  /// The most elements that an array can have.
  index_t capacity = 0;

  template <class T>
  const T& as() const {
    return *static_cast<const T*>(known != nullptr ? known : on_device);
  }
};

/// A `placed_operand` as a kernel's parameter.
template <class T>
struct device_operand {
  const T* place;
  alignas(T) std::byte bytes[sizeof(T)]{};

  explicit device_operand(const placed_operand& source) : place(static_cast<const T*>(source.on_device)) {
    if (source.known != nullptr)
      std::memcpy(bytes, source.known, sizeof(T));
  }
  WEFT_DETAIL_INLINE T get() const { return place != nullptr ? *place : *reinterpret_cast<const T*>(bytes); }
};

struct native_call {
  /// One for each argument, in the order written.
  std::vector<placed_operand> operands;
  /// The step's own memory while it runs, aligned to 256 bytes.
  std::byte* scratch = nullptr;
  std::size_t scratch_size = 0;
  kernel_predicate entry;
  /// On the CPU: when not zero, thread blocks run in an order drawn from it.
  std::uint64_t shuffle_seed = 0;
};

struct kernel_launch {
  const void* entry = nullptr;
  dim3 grid;
  dim3 block;
  /// The runtime opts the kernel in to more than 48 KB.
  std::size_t shared_bytes = 0;
  dim3 cluster;
  bool cooperative = false;
  /// Whether `grid.x` is only an upper limit, to be cut to what the device holds at once.
  bool fits_device = false;
  /// The bytes of each parameter.
  std::vector<std::vector<std::byte>> parameters;

  template <class T>
  void add_parameter(const T& given) {
    const auto* const bytes = reinterpret_cast<const std::byte*>(std::addressof(given));
    parameters.emplace_back(bytes, bytes + sizeof(T));
  }
};

enum class native_form : std::uint8_t { kernel, recording, host };

struct native_traits {
  /// What errors call the step, such as "tiles".
  std::string_view name;
  native_form form = native_form::kernel;
  /// Whether it has a `run_on_host`, with which `cpu()` runs it.
  bool on_cpu = false;
  /// Whether it accepts operands that are `on_device`. If not, `compile` refuses them.
  bool takes_device_values = false;
  /// Whether it accepts scalars that are `on_device`, and slots. A kernel gets what each launch binds among
  /// its parameters, and a recording gets a copy of a slot's elements.
  bool takes_bindings = false;
  /// For the form `host`: whether the launch may go on before the function is called.
  bool sends = false;
  /// Whether its kernel calls `kernel_predicate::holds`.
  bool tests_predicate = false;
  /// Whether a written argument may overlap another.
  bool allows_overlap = false;
};

/// A `usage_error` that one of these functions throws reaches the user with the step's name before it.
class native_step {
public:
  explicit native_step(const native_traits& given) : traits(given) {}
  native_step(const native_step&) = delete;
  native_step& operator=(const native_step&) = delete;
  virtual ~native_step() = default;

  /// Checks the operands, and returns the bytes of scratch that the step needs. Called at `compile`, with the
  /// GPU current if `on_gpu`, and before there is memory: `on_device` and `scratch` are still null.
  virtual std::size_t prepare(const native_call& /*call*/, bool /*on_gpu*/) const { return 0; }

  /// For the form `kernel`.
  virtual kernel_launch describe_launch(const native_call& /*call*/) const { return {}; }
  /// For the form `recording`: enqueues the work on `stream`, which is being captured.
  virtual void record(cudaStream_t /*stream*/, const native_call& /*call*/) const {}
  /// For the form `host`, and for `cpu()`, which has tested the predicate already.
  virtual void run_on_host(const native_call& /*call*/) const {}

  const native_traits traits;
};

} // namespace weft::detail
