#pragma once

#include "lowering/ir/ir.hpp"
#include "lowering/ir/target.hpp"

// How many blocks and threads a kernel gets.
namespace weft::detail {

/// A thread takes up to this many elements at a time, so that their loads are in flight together.
inline constexpr int batch_depth = 4;

/// At most `blocks` blocks, and one for each multiprocessor. So they all run at once, whatever registers they
/// need.
team_shape resident_team(const body& content, team_kind kind, int blocks, const target& device);

/// For a kernel whose blocks do not wait for each other.
team_shape spread_team(const ir& program, const body& content, region_form form, const target& device);

/// Such as "a grid of 128 blocks of 512 threads".
std::string describe_team(const team_shape& team);

} // namespace weft::detail
