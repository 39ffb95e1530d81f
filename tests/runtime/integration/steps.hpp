// The device code of the tests in this directory's .cpp files.
#pragma once

#include "support/workflows.hpp"

namespace weft::testing {

/// Doubles `x[0]` while it is below `limit`, in a loop named "double".
flow double_below(const buffer<int>& x, int limit);

flow set_to_one(const buffer<int>& x);

/// Launches a plain kernel that adds 1 to `*x`.
void enqueue_increment(int* x, cudaStream_t stream);

/// A `match` whose arms have the keys -4, and 2 and 7.
flow choose_by(const var<int>& key, const flow& arm);

} // namespace weft::testing
