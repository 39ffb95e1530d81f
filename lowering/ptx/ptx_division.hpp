#pragma once

#include "lowering/snippets/ptx_module.hpp"

#include <cstdint>
#include <optional>

namespace weft::detail {

/// The text of `division`, a `div` or `rem` of 32-bit or 64-bit integers. Where the `divisor` is known, that
/// is a multiplication and some shifts, since the assembler divides in full even by a constant.
std::string print_division(const ptx_statement& division, std::optional<std::uint64_t> divisor);

} // namespace weft::detail
