// Flows that a .cu file makes for a file that nvcc never sees.
#pragma once

#include <weft/weft.hpp>

namespace weft::testing {

/// Appends a decimal digit to `trace`, so that its value shows which steps ran and in what order.
flow append(const var<index_t>& trace, int digit);
flow add(const var<int>& total, int amount);
/// Adds 1 to every element, and gives their sum.
flow_of<var<int>> raise_and_total(device dev, const buffer<int>& values);
/// `when(tested > 0, body)`, which the other file instantiates too.
flow when_positive(const var<int>& tested, const flow& body);

} // namespace weft::testing
