#pragma once

#include <weft/dsl/data/var.hpp>
#include <weft/dsl/flow/yielding.hpp>
#include <weft/dsl/steps/assign.hpp>
#include <weft/dsl/syntax/expression.hpp>

#include <source_location>
#include <string_view>
#include <utility>

namespace weft {
namespace detail {

/// An assignment to a new var.
template <class T>
// NOLINTNEXTLINE(misc-multiple-inheritance): the steps and the result are independent parts.
class [[nodiscard]] definition : public tree<false>, public yielding<var<T>> {
public:
  definition(const tree<false>& assignment, const var<T>& target)
      : tree<false>(assignment), yielding<var<T>>(std::in_place, target) {}

  /// A copy with a label for errors, reports, pictures and profiles.
  definition named(std::string_view name) const {
    return {tree<false>(with_name(syntax_of(*this), name)), this->value()};
  }
};

/// The device of the first var or buffer in `source`. Throws `usage_error` if there is none.
device device_for_let(const value& source, std::source_location location);

} // namespace detail

/// Makes a var on `owner` now, and is the step that sets it to `source` each time control passes there.
/// `co_await` gives the var, as does `.value()`.
template <scalar_like Source>
auto let(device owner, const Source& source,
         std::source_location location = std::source_location::current()) {
  const var<detail::type_of<Source>> target(owner);
  return detail::definition(weft::assign(target, source, location), target);
}

/// `let` on the device of the vars and buffers in `source`. Throws `usage_error` if it has none.
template <scalar_like Source>
auto let(const Source& source, std::source_location location = std::source_location::current()) {
  static_assert(detail::device_scalar<Source>,
                "weft: a literal does not say which device its var is for; write let(device, literal)");
  return weft::let(detail::device_for_let(*detail::to_value(source), location), source, location);
}

} // namespace weft
