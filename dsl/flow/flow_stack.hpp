#pragma once

#include <coroutine>

namespace weft::detail {

inline constexpr int max_flow_depth = 250'000;

/// Resumes `body`, which must not throw, on this thread. Flows call each other as functions do, so deep in a
/// recursion this moves to a fresh stack. Throws `usage_error` past `max_flow_depth` nested calls.
void resume_with_room(std::coroutine_handle<> body);

} // namespace weft::detail
