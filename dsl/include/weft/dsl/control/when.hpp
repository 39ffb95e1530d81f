#pragma once

#include <weft/dsl/control/condition.hpp>
#include <weft/dsl/syntax/expression.hpp>

#include <source_location>

namespace weft {
namespace detail {

/// A `when` or a `match`. It is `Open` until it has an `otherwise`.
template <bool Breaks, bool Open = true>
class [[nodiscard]] branch : public nameable<branch<Breaks, Open>, Breaks> {
public:
  explicit branch(syntax_ptr root) : branch::nameable(std::move(root)) {}

  /// Runs `fallback` when no other arm is chosen.
  template <workflow Fallback>
  auto otherwise(const Fallback& fallback) const {
    static_assert(Open, "weft: this branch already has an otherwise; chain conditions as "
                        "when(a, x).otherwise(when(b, y).otherwise(z))");
    return branch<(Breaks || breaks<Fallback>), false>(with_child(syntax_of(*this), syntax_of(fallback)));
  }
};

} // namespace detail

/// Runs `body` if `condition` holds when control gets here.
template <class Condition, workflow Body>
auto when(const Condition& condition, const Body& body,
          std::source_location location = std::source_location::current()) {
  using namespace detail;
  return branch<breaks<Body>>(
      make_construct(syntax_kind::when, condition_value(condition), {syntax_of(body)}, location));
}

} // namespace weft
