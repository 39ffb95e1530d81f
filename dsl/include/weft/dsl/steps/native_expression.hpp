#pragma once

#include <weft/dsl/function/narrowing.hpp>
#include <weft/dsl/steps/arguments.hpp>
#include <weft/dsl/syntax/expression.hpp>
#include <weft/dsl/syntax/native_step.hpp>

#include <memory>
#include <source_location>
#include <utility>

namespace weft::detail {

/// A step that is a graph node of its own.
class [[nodiscard]] native_expression : public nameable<native_expression> {
public:
  explicit native_expression(syntax_ptr root) : nameable(std::move(root)) {}

  /// A copy that promises to touch only what its arguments declare, so that other steps may overlap it.
  native_expression declared() const { return native_expression(with_opacity(syntax_of(*this), false)); }

  /// A copy that may touch memory it does not declare. Nothing moves past it.
  native_expression opaque() const { return native_expression(with_opacity(syntax_of(*this), true)); }

  /// A copy that runs even after a failure or a cancellation before it. This lets work that CUDA forbids in
  /// a conditional node follow a loop.
  native_expression unguarded() const { return native_expression(without_guard(syntax_of(*this))); }

  /// A copy that may also run in vain: in a pass that its loop does not make, or after a failure or a
  /// cancellation. Only later steps of the same pass can rely on what it writes. Its loop can then be
  /// unrolled.
  native_expression speculative() const { return native_expression(with_speculation(syntax_of(*this))); }
};

/// The step that `runner` runs, with `arguments` from `to_argument` as its operands. Its accesses count as
/// declared. `location` may be empty, and then that of an argument serves.
template <class... Arguments>
auto make_native(std::shared_ptr<const native_step> runner, std::source_location location,
                 const Arguments&... arguments) {
  return native_expression(make_native_step(std::move(runner), {arguments.content...}, location));
}

/// The same for a `Step` that calls a host function. It notes which of its integers that narrows.
template <class Step, class Function, class... Arguments>
auto make_host_call(const Function& function, const Arguments&... arguments) {
  std::vector<argument_syntax> all{arguments.content...};
  Step::note_narrowings(all);
  return native_expression(make_native_step(std::make_shared<Step>(function), std::move(all), {})).opaque();
}

} // namespace weft::detail
