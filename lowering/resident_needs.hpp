#pragma once

#include "lowering/ir.hpp"

#include <string>

namespace weft::detail {

/// What some nodes ask of the resident kernel that is to hold them.
struct resident_needs {
  /// Why none can hold them, or nothing.
  std::string obstacle;
  kernel_choice kernels;
  std::size_t bytes = 0;
  bool has_loop = false;
  bool has_branch = false;
  int sweeps = 0;
};

resident_needs resident_needs_of(const ir& program, const node& root);

/// For two parts that have no obstacle.
resident_needs operator+(const resident_needs& first, const resident_needs& second);

} // namespace weft::detail
