#pragma once

#include "runtime/launch/launch_state.hpp"

#include <functional>
#include <memory>

namespace weft::detail {

/// Calls `next` once `launch` has ended, on a thread where it may call CUDA and may block, but not throw.
/// Once the process has begun to exit, it is not called.
void when_ended(std::shared_ptr<const launch_state> launch, std::function<void()> next);

} // namespace weft::detail
