#pragma once

#include "harness/gpu.hpp"

#include <cstdint>
#include <type_traits>

namespace bench {

enum class launch_kind : std::uint8_t {
  plain,
  programmatic, ///< May start early, so the kernel must call `await_previous_kernel`.
  cluster,      ///< All blocks form one cluster.
  cooperative,
};

struct launch_shape {
  int blocks = 1;
  int threads = 1;
  launch_kind kind = launch_kind::plain;
  int shared_bytes = 0;
};

inline constexpr launch_shape one_thread{};

/// A thread for each element, until every multiprocessor has so many blocks.
launch_shape shape_for(int elements, int blocks_per_multiprocessor = 8, int threads = 256);

/// A thread for each element.
inline launch_shape covering(int elements, int threads = 256) {
  return {.blocks = (elements + threads - 1) / threads, .threads = threads};
}

/// The same shape, programmatic or plain.
launch_shape with_early_start(launch_shape shape, bool programmatic);

template <class... Parameters>
void* address_of(void (*kernel)(Parameters...)) {
  return reinterpret_cast<void*>(kernel);
}

/// Whether the kernel may use programmatic edges and clusters. The GPU's generation does not tell: code
/// built for an older one runs on it too, without the instructions that make either safe.
bool built_for_sm_90(const void* kernel);

void enqueue_untyped(cudaStream_t stream, launch_shape shape, const void* kernel, void** arguments);

template <class... Parameters>
void enqueue(cudaStream_t stream, launch_shape shape, void (*kernel)(Parameters...),
             std::type_identity_t<Parameters>... arguments) {
  void* addresses[] = {static_cast<void*>(&arguments)...};
  enqueue_untyped(stream, shape, address_of(kernel), addresses);
}

} // namespace bench
