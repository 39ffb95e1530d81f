#pragma once

#include <weft/dsl/control/condition.hpp>
#include <weft/dsl/syntax/expression.hpp>

#include <source_location>
#include <string_view>

namespace weft {

/// Ends the run with a `device_error` that carries `message`, unless `condition` holds.
template <class Condition>
auto require(const Condition& condition, std::string_view message,
             std::source_location location = std::source_location::current()) {
  using namespace detail;
  return expression<>(
      with_message(make_construct(syntax_kind::require, condition_value(condition), {}, location), message));
}

} // namespace weft
