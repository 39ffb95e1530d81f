#pragma once

#include "lowering/ir.hpp"

#include <optional>
#include <span>

namespace weft::detail {

/// A loop's pass, or a kernel's share of one, in four parts, of which the usual pass leaves out `rare`.
struct poll_detour {
  /// Ends with the instruction that counts the pass, which decides on the detour.
  std::span<const node> before;
  /// Scalar work, of which each way has a copy.
  std::span<const node> shared;
  /// The poll, and any barriers that are there for it alone.
  std::span<const node> rare;
  std::span<const node> after;
  /// Whether each block decides by its clock, or all by the pass count.
  bool is_timed;
};

/// Returns nothing where there is no poll, or every pass has to make it.
std::optional<poll_detour> find_detour(std::span<const node> pass);

} // namespace weft::detail
