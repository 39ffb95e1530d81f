#pragma once

#include "harness/trial.hpp"

namespace bench::host_call {

/// A loop in which the host reads an element after each step, and chooses what the next step adds.
void measure(trial& current, const input& given);

} // namespace bench::host_call
