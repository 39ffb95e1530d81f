#pragma once

#include "lowering/ir/ir.hpp"
#include "lowering/ir/target.hpp"

// The team that each problem of a batch gets. It depends on the problems' size and never on their number, so
// neither do the results.
namespace weft::detail {

/// A problem with a longer step is better off with the whole device.
index_t most_team_elements(const target& device);

/// The elements of the longest step in `work` whose extent `compile` knows.
index_t longest_fixed_step(const body& work);

/// A thread, a warp, a block or a cluster, and as many copies as the device holds at once or the count needs.
team_shape batch_team(const ir& program, const node& batch, const target& device);

} // namespace weft::detail
