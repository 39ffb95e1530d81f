#pragma once

#include "lowering/ir/ir.hpp"

#include <optional>
#include <string>

// Control flow without a conditional node: kernels always start, and test a register.
namespace weft::detail {

/// Why `nodes` cannot be put under a predicate, or nothing. Speculative steps may run in vain only if it
/// `speculates`. That is for a loop, since for a branch they would do so all the time.
std::optional<std::string> predicate_obstacle(const ir& program, const body& nodes, bool speculates);

/// Makes `nodes` do nothing while `predicate` is false.
void put_under_predicate(body& nodes, register_id predicate);

/// About how many kernels `nodes` become, and at least 1.
int count_kernels(const body& nodes);

/// Whether `branch` chooses its arm number `arm`.
expr chooses(const branch_node& branch, std::size_t arm);

} // namespace weft::detail
