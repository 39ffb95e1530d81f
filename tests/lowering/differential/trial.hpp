#pragma once

#include "lowering/differential/workspace.hpp"

#include <functional>
#include <set>

namespace weft::differential {

using compiler = std::function<program(const flow&)>;

struct verdict {
  /// How the library differed from the interpreter, or nothing.
  std::string difference;
  /// Whether that was by an error that no launch should give, such as a refusal to compile.
  bool threw = false;
  std::set<std::string> events;
};

/// Launches `source` as often as it says, and compares every word with the interpreter's after each launch.
verdict run_trial(const script& source, workspace& place, const compiler& build);

/// Takes statements out of a program that differs from the interpreter, for as long as it still does.
script shrink(script failing, workspace& place, const compiler& build);

} // namespace weft::differential
