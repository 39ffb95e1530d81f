#pragma once

#include <weft/dsl/data/var.hpp>
#include <weft/dsl/syntax/expression.hpp>

#include <concepts>
#include <source_location>
#include <type_traits>

namespace weft {

/// Runs `count` independent problems, each with its own loops, branches and exit. `body(k)` is called once,
/// now, and returns the workflow of problem `k`. The vars and buffers that it makes are private: each problem
/// starts with them as they were constructed. Problems must not write what another uses. `count` is read
/// once, on entry.
template <scalar_like Count, class Body>
detail::expression<> batched(const Count& count, Body&& body,
                             std::source_location location = std::source_location::current()) {
  using namespace detail;
  static_assert(
      requires(const var<index_t>& k) {
        { body(k) } -> workflow;
      }, "weft: the function of batched(...) takes the problem's number as a var<index_t>, and returns its "
         "workflow");
  const batch_scope scope;
  const var<index_t> number(scope);
  const auto work = body(number);
  static_assert(!breaks<decltype(work)>,
                "weft: break_if cannot leave a loop from inside batched(...); put it after the batch");
  return expression<>(make_batch(passes_value(count), value_of(number), syntax_of(work), location));
}

} // namespace weft
