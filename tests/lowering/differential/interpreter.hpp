#pragma once

#include "lowering/differential/script.hpp"

#include <map>
#include <set>

namespace weft::differential {

struct expected_failure {
  std::string name;
  bool iteration_limit = false;
};

/// What one launch has to do.
struct expectation {
  /// Empty if it completes. Where parallel branches fail, any one of these may be reported.
  std::vector<expected_failure> failures;
  /// The words that a branch wrote which a failure beside it may have cut short.
  std::vector<cut<std::size_t>> unsettled;
  /// Whether such a branch may also have drawn and sent less.
  bool is_cut_short = false;
  /// For each named loop that was reached.
  std::map<std::string, std::int64_t> passes;
  /// What happened on the way, for the test to check its own coverage.
  std::set<std::string> events;
};

/// Runs `program` once on `memory`, one statement after another.
expectation interpret(const script& program, state& memory);

} // namespace weft::differential
