#pragma once

#include <weft/dsl/control/condition.hpp>
#include <weft/dsl/data/var.hpp>
#include <weft/dsl/syntax/expression.hpp>

#include <concepts>
#include <source_location>

namespace weft {
namespace detail {

class [[nodiscard]] loop : public nameable<loop> {
public:
  explicit loop(syntax_ptr root) : nameable(std::move(root)) {}

  /// Leaves the loop after `passes` passes, without testing its condition again. Read once, on entry.
  template <scalar_like Count>
  loop up_to(const Count& passes) const {
    return limited(&loop_syntax::limits, passes);
  }

  /// Ends the run with `iteration_limit` if the loop would go on after `passes` passes. Read once, on entry.
  template <scalar_like Count>
  loop fail_after(const Count& passes) const {
    return limited(&loop_syntax::failing_limits, passes);
  }

  /// Keeps the number of finished passes in `counter`: 0 on entry, and the pass count afterwards. A
  /// count that it cannot hold ends the run with `device_error`.
  template <std::integral T>
    requires(!std::same_as<T, bool>)
  loop counting(const var<T>& counter) const {
    return loop(
        with_counter(syntax_of(*this), {.target = value_as<T>(counter), .type = integer_type_of<T>()}));
  }

  /// Keeps the loop inside one kernel, whatever the options and the predicted times. If it cannot be there,
  /// `compile` throws a `usage_error` with the cause.
  loop resident() const { return loop(with_residency(syntax_of(*this))); }

private:
  template <class Count>
  loop limited(std::vector<value_ptr> loop_syntax::* setting, const Count& passes) const {
    return loop(with_loop_setting(syntax_of(*this), setting, passes_value(passes)));
  }
};

template <class Condition, class Body>
auto make_loop(syntax_kind kind, const Condition& condition, const Body& body,
               std::source_location location) {
  return loop(make_construct(kind, condition_value(condition), {syntax_of(body)}, location));
}

} // namespace detail

/// Runs `body` for as long as `condition` holds, testing it first.
template <class Condition, workflow Body>
auto loop_while(const Condition& condition, const Body& body,
                std::source_location location = std::source_location::current()) {
  return detail::make_loop(detail::syntax_kind::loop_while, condition, body, location);
}

/// Runs `body`, and again for as long as `condition` holds.
template <workflow Body, class Condition>
auto do_while(const Body& body, const Condition& condition,
              std::source_location location = std::source_location::current()) {
  return detail::make_loop(detail::syntax_kind::do_while, condition, body, location);
}

/// Runs `body` `count` times, or not at all if that is not positive. `count` is read once, on entry.
template <scalar_like Count, workflow Body>
auto repeat(const Count& count, const Body& body,
            std::source_location location = std::source_location::current()) {
  return detail::make_loop(detail::syntax_kind::repeat, true, body, location).up_to(count);
}

/// Leaves the innermost loop if `condition` holds. The pass that it cuts short is not counted.
template <class Condition>
auto break_if(const Condition& condition, std::source_location location = std::source_location::current()) {
  using namespace detail;
  return expression<true>(make_construct(syntax_kind::break_if, condition_value(condition), {}, location));
}

} // namespace weft
