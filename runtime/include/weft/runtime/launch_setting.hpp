#pragma once

#include <weft/dsl/data/bind.hpp>
#include <weft/runtime/timeout.hpp>

#include <cuda_runtime_api.h>

#include <optional>
#include <stop_token>
#include <vector>

namespace weft {
namespace detail {

/// The arguments of one call of `run` or `launch`, which it points into.
struct launch_request {
  /// With none, the program's own.
  std::optional<cudaStream_t> stream;
  std::vector<const launch_binding*> bindings;
  std::vector<std::stop_token> stop_tokens;
  std::optional<double> seconds_allowed;

  void add(const launch_binding& given);
  void add(const std::vector<launch_binding>& given);
  void add(const std::stop_token& given);
  void add(timeout given);
};

} // namespace detail

/// What `run` and `launch` take, in any order and number: the result of `bind`, a vector of those, a
/// `std::stop_token`, or a `timeout`.
template <class Setting>
concept launch_setting =
    requires(detail::launch_request& request, const Setting& given) { request.add(given); };

} // namespace weft
