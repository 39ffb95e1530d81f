#pragma once

#include "lowering/ir/ir.hpp"

#include <string_view>

namespace weft::detail {

/// Throws `internal_error`, naming `pass` as the one that ran last, unless `program` is well formed: its
/// types agree, its temporaries are set somewhere, and each node stands where it can run.
void verify(const ir& program, std::string_view pass);

} // namespace weft::detail
