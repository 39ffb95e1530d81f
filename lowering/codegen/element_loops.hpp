#pragma once

#include "lowering/codegen/kernel_writer.hpp"

namespace weft::detail {

/// Works out the arguments of `source`, a `parallel_loop`, and adds the loop. Returns the totals of its
/// reductions, in the order of its steps. `kernel_calls` is the number of calls in the whole kernel.
std::vector<kir::total> add_element_loop(kernel_writer& out, const node& source, std::size_t kernel_calls);

} // namespace weft::detail
