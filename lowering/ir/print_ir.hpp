#pragma once

#include "lowering/ir/ir.hpp"

#include <string>

namespace weft::detail {

/// Every field of every node, one node a line, and then the registers. What is at its default is left out.
/// Allocations and functions are numbered as they come, so that two programs of one shape print alike.
/// Without `sources` it leaves out the names and lines of the statements, and the bytes of function objects.
std::string print_ir(const ir& program, bool sources = true);

/// Such as "f64" or "object24/8".
std::string print_type(data_type type);
std::string print_number(data_type type, std::uint64_t bits);
std::string print_team(const team_shape& team);

} // namespace weft::detail
