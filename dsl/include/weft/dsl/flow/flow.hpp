#pragma once

#include <weft/dsl/flow/let.hpp>
#include <weft/dsl/flow/promise.hpp>
#include <weft/dsl/flow/yielding.hpp>
#include <weft/dsl/syntax/expression.hpp>

#include <coroutine>
#include <string_view>
#include <utility>

namespace weft {

/// Any workflow, with its type erased: what a function returns and a container holds. It runs as
/// fast as the expression that it came from.
///
/// A coroutine that returns a `flow` runs to its end when it is called, on the host, and the flow is the
/// sequence of what it awaited. Nothing runs on the device until a program is launched.
class [[nodiscard]] flow : public detail::nameable<flow> {
public:
  /// A workflow that does nothing.
  flow() : flow(detail::make_group(detail::syntax_kind::sequence, {})) {}

  template <bool Breaks>
  flow(const detail::tree<Breaks>& typed) : flow(syntax_of(typed)) {}

  flow(const detail::flow_call& call) : flow(detail::frame_owner(call).run()) {}
  explicit flow(detail::syntax_ptr root) : nameable(std::move(root)) {}

  flow(const flow&) = default;
  ~flow() = default;

  // Given a `flow&` to return, nvcc warns that `all = all >> next` discards a flow.
  // NOLINTNEXTLINE(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment)
  void operator=(const flow& replacement) noexcept { nameable::operator=(replacement); }
};

/// A flow with a result, which its coroutine gives with `co_return`: usually a var or a buffer that its steps
/// set. Awaiting it adds the steps and gives the result. Wherever else a flow is wanted, it is its steps.
template <class T>
// NOLINTNEXTLINE(misc-multiple-inheritance): the steps and the result are independent parts.
class [[nodiscard]] flow_of : public flow, public detail::yielding<T> {
public:
  // NOLINTNEXTLINE(performance-unnecessary-value-param): a var copies, but other types move.
  flow_of(const flow& steps, T result) : flow(steps), flow_of::yielding(std::in_place, std::move(result)) {}

  /// From `let(...)`.
  template <class Held>
    requires std::is_same_v<T, var<Held>>
  flow_of(const detail::definition<Held>& defined) : flow_of(defined, defined.value()) {}

  flow_of(const detail::value_call<T>& recorded) : flow_of(detail::frame_owner(recorded.call), recorded) {}

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): those of `flow` would drop the result.
  flow_of named(std::string_view name) const& { return {flow::named(name), this->value()}; }
  flow_of named(std::string_view name) && { return {flow::named(name), std::move(*this).value()}; }
  flow_of priority(weft::priority level) const& { return {flow::priority(level), this->value()}; }
  flow_of priority(weft::priority level) && { return {flow::priority(level), std::move(*this).value()}; }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

private:
  flow_of(const detail::frame_owner& frame, const detail::value_call<T>& recorded)
      : flow(frame.run()), flow_of::yielding(std::in_place, recorded.take_result()) {}
};

} // namespace weft

template <class... Parameters>
struct std::coroutine_traits<weft::flow, Parameters...>
    : weft::detail::flow_traits<weft::detail::flow_promise, Parameters...> {};

template <class T, class... Parameters>
struct std::coroutine_traits<weft::flow_of<T>, Parameters...>
    : weft::detail::flow_traits<weft::detail::value_promise<T>, Parameters...> {};
