#pragma once

#include "lowering/ir.hpp"

#include <optional>
#include <string>

// Control flow without a conditional node: kernels always start, and test a cell.
namespace weft::detail {

/// Whether native `work` is a kernel that tests its guard and the stops itself.
bool tests_gate(const action& work);

/// Why `nodes` cannot be put under a guard, or nothing.
std::optional<std::string> guard_obstacle(const ir& program, const block& nodes);

/// Sets `guard` to whether `selector` has the value `chosen`, and `enclosing` is set.
node guard_setter(statement_id owner, cell_id guard, cell_id selector, unsigned chosen,
                  cell_id enclosing = no_cell);

/// Makes `nodes` do nothing while `guard` is zero.
void put_under_guard(block& nodes, cell_id guard);

/// About how many kernels `nodes` become, and at least 1.
int count_kernels(const block& nodes);

} // namespace weft::detail
