#pragma once

#include "harness/trial.hpp"

#include <vector>

namespace bench {

/// A copy by the runtime, and one by a kernel. Either can be the faster.
std::vector<form> copy_forms(cudaStream_t stream, const device_array<float>& source,
                             const device_array<float>& target);

} // namespace bench
