// Stands between this program and the CUDA runtime, to make calls fail or to answer them differently.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <string_view>

namespace weft::testing {

struct cuda_call {
  std::string_view name;
  /// Its first argument, if that points to something that it may write.
  void* result;
  /// Passes it on to CUDA.
  std::function<cudaError_t()> proceed;
};

/// While this lives, the calls of every thread go to `handler`. Make and drop it while no other thread calls
/// CUDA.
class interception {
public:
  explicit interception(std::function<cudaError_t(const cuda_call&)> handler);
  interception(const interception&) = delete;
  interception& operator=(const interception&) = delete;
  ~interception();
};

} // namespace weft::testing
