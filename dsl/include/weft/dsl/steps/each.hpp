#pragma once

#include <weft/dsl/steps/call_step.hpp>

namespace weft {

/// `each(arguments..., f)` calls `f` once for every element, in no set order. The element arguments give
/// the extent, unless `over(...)` does.
template <class... Arguments>
detail::step each(const Arguments&... arguments) {
  return detail::call_step<detail::element_call>(detail::syntax_kind::each, detail::parse_call(arguments...));
}

} // namespace weft
