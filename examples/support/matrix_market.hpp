#pragma once

#include "csr_matrix.hpp"

#include <iosfwd>
#include <string>

namespace examples {

/// Reads a square Matrix Market file: coordinate or array (whose zeros are left out); real, double, integer
/// or pattern (every entry is 1); general, symmetric or skew-symmetric (both triangles are filled in).
/// Duplicate entries are summed, and a value too small for a double is zero.
///
/// Throws `std::runtime_error` as `path:line: cause; remedy`. Memory grows with the entries that the file
/// really holds, so a matrix with more than 2^20 rows plus eight for each entry is refused.
csr_matrix read_matrix_market(const std::string& path);

/// The same from a stream, which messages call `name`.
csr_matrix read_matrix_market(std::istream& input, const std::string& name);

/// The same file as a graph, with a 1 for each edge: an entry that a coordinate file lists, or one of an
/// array that is not zero. Any number is a weight, NaN and infinity too, and an edge may be listed more than
/// once.
csr_matrix read_graph(const std::string& path);
csr_matrix read_graph(std::istream& input, const std::string& name);

} // namespace examples
