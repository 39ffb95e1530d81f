#pragma once

#include "lowering/snippets/snippet_source.hpp"

// nvcc compiles a snippet without knowing its caller, and the assembler optimises little. These rewrite what
// would stay slow for that reason. Each leaves a routine as it is where it is not sure.
namespace weft::detail {

/// Keeps a small stack frame in registers, as when a struct element is indexed with a captured number.
void promote_stack(routine& own);

/// nvcc works out an index such as `int(position) - 1` in the high half of a word. This uses 32 bits.
void narrow_indices(routine& own);

/// How many statements may set each register.
std::map<std::string, int, std::less<>> count_settings(const routine& own);

} // namespace weft::detail
