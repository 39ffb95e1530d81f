#pragma once

#include "harness/trial.hpp"

namespace bench::long_program {

/// The host's time for a chain of steps. `weft` and `weft_unoptimised` lower it to node parameters,
/// `weft_compile` is all of `compile`, and `instantiate` is the driver's part for a raw graph of as many
/// kernels.
void measure_lowering(trial& current, const input& given);

/// `weft` and `weft_unoptimised` are all of `compile`, for a workflow that grows in another direction.
void measure_nesting(trial& current, const input& given);
void measure_arms(trial& current, const input& given);

} // namespace bench::long_program
