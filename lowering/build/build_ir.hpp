#pragma once

#include "lowering/ir/ir.hpp"
#include "lowering/ir/target.hpp"

#include <weft/lowering/options.hpp>

#include <set>

namespace weft::detail {

/// Constructs may nest this deep. Guards for `break_if` and failures add levels, and CUDA is tested to 128.
inline constexpr int max_nesting = 64;
inline constexpr std::size_t max_arms = 1024;
inline constexpr std::size_t max_statements = 1'000'000;
inline constexpr std::size_t max_scalar_operations = 10'000'000;

/// The workflow as nodes, in the order written. Throws `usage_error` for a statement that is wrong in itself
/// or for `device`. The statements in `natives` do not get their generated forms.
ir build_ir(const syntax_ptr& workflow, const target& device, const std::set<statement_id>& natives,
            const compile_options& options);

} // namespace weft::detail
