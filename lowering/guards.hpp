#pragma once

#include "lowering/ir.hpp"

#include <optional>
#include <string>

// Control flow without a conditional node: kernels always start, and test a cell.
namespace weft::detail {

/// Whether native `work` is a kernel that tests its guard and the stops itself.
bool tests_gate(const action& work);

/// Whether `work` runs in vain where it would need a conditional node. Its operands have to be fixed, since
/// what sets them may have been skipped.
bool may_run_in_vain(const ir& program, const action& work);

/// Why `nodes`, a body of `construct`, cannot be put under a guard, or nothing. Speculative steps run in vain
/// only for a loop, since for a branch they would do so all the time.
std::optional<std::string> guard_obstacle(const ir& program, const block& nodes, node_kind construct);

/// Sets `guard` to whether `selector` has the value `chosen`, and `enclosing` is set.
node guard_setter(statement_id owner, cell_id guard, cell_id selector, unsigned chosen,
                  cell_id enclosing = no_cell);

/// Makes `nodes` do nothing while `guard` is zero.
void put_under_guard(block& nodes, cell_id guard);

/// About how many kernels `nodes` become, and at least 1.
int count_kernels(const block& nodes);

} // namespace weft::detail
