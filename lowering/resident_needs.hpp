#pragma once

#include "lowering/ir.hpp"

#include <string>
#include <unordered_map>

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

/// Remembers each construct's needs, so that going down a nest takes one walk. Ask about a construct before
/// changing anything in it.
class resident_survey {
public:
  explicit resident_survey(const ir& program) : program_(program) {}

  resident_needs needs_of(const node& root);

private:
  resident_needs gather(const node& root);

  const ir& program_;
  /// By the address of the construct's bodies, which stay where they are when it moves.
  std::unordered_map<const block*, resident_needs> known_;
};

/// It has the first of their obstacles.
resident_needs operator+(const resident_needs& first, const resident_needs& second);

} // namespace weft::detail
