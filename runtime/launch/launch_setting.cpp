#include <weft/dsl/core/errors.hpp>
#include <weft/runtime/launch_setting.hpp>

#include <algorithm>
#include <cmath>

namespace weft::detail {

void launch_request::add(const launch_binding& given) { bindings.push_back(&given); }

void launch_request::add(const std::vector<launch_binding>& given) {
  for (const launch_binding& one : given)
    add(one);
}

void launch_request::add(const std::stop_token& given) {
  if (given.stop_possible())
    stop_tokens.push_back(given);
}

void launch_request::add(timeout given) {
  if (std::isnan(given.seconds()))
    throw usage_error("a launch's timeout is not a number; give a duration, or leave the timeout out");
  seconds_allowed = std::min(seconds_allowed.value_or(given.seconds()), given.seconds());
}

} // namespace weft::detail
