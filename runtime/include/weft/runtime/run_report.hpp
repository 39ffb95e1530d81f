#pragma once

#include <weft/dsl/core/config.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

/// How far a launch has come.
struct run_progress {
  struct loop_passes {
    std::string name;
    /// Over the whole launch, so an inner loop's passes add up.
    index_t passes = 0;
  };

  /// The loops that are `.named(...)`, in the order written.
  std::vector<loop_passes> loops;

  /// The passes of all loops with this name. Throws `usage_error` if there is none.
  index_t passes(std::string_view name) const;
};

/// How a run ended. A failure is thrown instead.
enum class run_outcome : std::uint8_t { completed, cancelled, timed_out };

/// A run that has ended, with its exact pass counts.
struct run_report : run_progress {
  run_outcome outcome = run_outcome::completed;
};

} // namespace weft
