#pragma once

#include "cg/progress.hpp"

namespace bench::cg {

/// Solves that keep the vectors in registers and shared memory. They are compiled for the sides 32, 256 and
/// 1024, and any other side has none.
std::vector<form> on_chip_forms(cudaStream_t stream, const linear_system& system, progress* state);

} // namespace bench::cg
