#pragma once

#include "lowering/analysis/kernel_size.hpp"

#include <string>
#include <unordered_map>

namespace weft::detail {

/// What some nodes ask of the resident kernel that is to hold them.
struct resident_needs {
  /// Why none can hold them.
  std::optional<hindrance> obstructed;
  kernel_size size;
  bool has_loop = false;
  bool has_branch = false;
  int parallel_loops = 0;
};

/// Remembers each construct's needs, so that going down a nest takes one walk. Ask about a construct before
/// changing anything in it.
class resident_survey {
public:
  explicit resident_survey(const ir& program) : program_(program) {}

  resident_needs needs_of(const node& root);

private:
  resident_needs gather(const node& root);

  const ir& program_;
  /// By the address of the first node inside the construct, which stays where it is when that moves.
  std::unordered_map<const node*, resident_needs> known_;
};

/// Whether it is a loop that is marked `.resident()`.
bool must_reside(const ir& program, const node& one);

/// It has the first of their obstacles.
resident_needs operator+(const resident_needs& first, const resident_needs& second);

} // namespace weft::detail
