// Work that takes so long that a missing order shows on every run.
#pragma once

#include "support/workflows.hpp"

namespace weft::testing {

/// Sets `to[0]` to `from[0]` after 20 ms.
flow slow_copy(const array_ref<const int>& from, const array_ref<int>& to);

flow slow_increment(const var<int>& target);

flow quick_copy(const array_ref<const int>& from, const array_ref<int>& to);

/// Enqueues a plain kernel that sets `*target` after 20 ms.
void enqueue_slow_store(int* target, int value, cudaStream_t stream);

} // namespace weft::testing
