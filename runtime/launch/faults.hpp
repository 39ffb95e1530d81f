#pragma once

#include "runtime/launch/loaded_plan.hpp"

namespace weft::detail {

/// Throws the `device_error` for what a launch reported.
[[noreturn]] void throw_fault(const loaded_plan& loaded, const fault_report& problem);

} // namespace weft::detail
