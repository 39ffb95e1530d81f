#pragma once

#include "runtime/core/polling.hpp"

#include <weft/runtime/launch_setting.hpp>
#include <weft/runtime/run_report.hpp>

#include <optional>
#include <span>

namespace weft::detail {

/// What may stop one launch. Its time runs from when this is made, and the request must outlive it.
struct stop_conditions {
  explicit stop_conditions(const launch_request& request) : tokens(request.stop_tokens) {
    if (request.seconds_allowed)
      deadline = deadline_after(*request.seconds_allowed);
  }

  /// The outcome, if one of them holds already.
  std::optional<run_outcome> met() const {
    if (std::ranges::any_of(tokens, &std::stop_token::stop_requested))
      return run_outcome::cancelled;
    if (deadline && host_clock::now() >= *deadline)
      return run_outcome::timed_out;
    return std::nullopt;
  }

  std::span<const std::stop_token> tokens;
  std::optional<host_clock::time_point> deadline;
};

} // namespace weft::detail
