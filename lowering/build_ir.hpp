#pragma once

#include "lowering/ir.hpp"

namespace weft::detail {

/// Constructs may nest this deep. Guards for `break_if` and failures add levels, and CUDA is tested to 128.
inline constexpr int max_nesting = 64;
inline constexpr std::size_t max_arms = 1024;
inline constexpr std::size_t max_statements = 1'000'000;

/// The workflow as actions, branches and loops, in the order written. Throws `usage_error` for a statement
/// that is wrong in itself or for `device`.
ir build_ir(const syntax_ptr& workflow, const target& device);

} // namespace weft::detail
