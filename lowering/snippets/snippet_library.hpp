#pragma once

#include "lowering/snippets/snippet.hpp"

#include <variant>

namespace weft::detail {

/// Why a function has no snippet.
enum class missing_ptx : std::uint8_t { not_built, debug_build, too_new, unreadable };

/// The snippet of `function` in the newest PTX of its file that `reader` can take. Each is read once, and
/// lasts as long as the process. Any thread may call this.
std::variant<const snippet*, missing_ptx> snippet_of(const function_type& function,
                                                     const ptx_dialect& reader);

/// The same choice among the PTX in `fat_binary`, with nothing kept.
std::variant<ptx_module, missing_ptx> choose_module(std::span<const std::byte> fat_binary,
                                                    const ptx_dialect& reader);

} // namespace weft::detail
