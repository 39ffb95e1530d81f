#pragma once

#include "runtime/launch/loaded_plan.hpp"

namespace weft::detail {

/// Whether the environment variable `name` is 1, or for `false` whether it is 0. Any other value is an error.
bool switch_is(const char* name, bool value);

/// Plans `workflow`, and has the driver assemble its kernels. If the driver refuses one, it plans again with
/// nothing pasted. It obeys WEFT_PASTE, WEFT_VERIFY and WEFT_DUMP.
loaded_plan lower(device where, const syntax_ptr& workflow, const target& description,
                  const compile_options& options);

} // namespace weft::detail
