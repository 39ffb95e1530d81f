#pragma once

#include <weft/dsl/core/config.hpp>

#include <string>
#include <vector>

namespace weft {

/// Where the time of a host-driven program has gone, over all its launches so far.
struct run_profile {
  struct row {
    /// The steps that share a node, or a construct. Control characters are written as `\xNN`.
    std::string name;
    /// The number of constructs around it.
    int depth = 0;
    /// How often it ran: for a loop its passes, and for a branch the times that it chose an arm.
    index_t runs = 0;
    /// By the host's clock, so with the launch and the wait. A construct's includes its body's.
    double microseconds = 0;
  };

  /// In the order that they run.
  std::vector<row> rows;

  /// The rows as aligned text.
  std::string table() const;
};

} // namespace weft
