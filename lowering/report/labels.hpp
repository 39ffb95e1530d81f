#pragma once

#include "lowering/graph/node_parameters.hpp"

#include <string>
#include <string_view>
#include <vector>

// What pictures and profiles call things.
namespace weft::detail {

/// `text` with each control character, and each byte that is not UTF-8, written as `\xNN`.
std::string printable(std::string_view text);

/// The steps that a graph node runs, or the construct that it is or decides. All are `printable`.
std::vector<std::string> labels_of(const ir& program, const graph_node& labelled);

/// Such as "else", or the keys of a `match`.
std::string arm_label(const syntax& construct, std::size_t arm);

} // namespace weft::detail
