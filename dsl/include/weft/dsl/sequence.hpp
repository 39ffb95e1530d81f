#pragma once

#include <weft/dsl/expression.hpp>

namespace weft {

/// Runs the parts in order: each sees all that those before it did.
template <workflow... Parts>
detail::expression<detail::united<detail::operations_of<Parts>...>> sequence(const Parts&... parts) {
  using namespace detail;
  return expression<united<operations_of<Parts>...>>(group_of(syntax_kind::sequence, {&parts...}));
}

/// Runs independent branches side by side. Declared accesses that conflict are an error at `compile`.
template <workflow... Branches>
detail::expression<detail::united<detail::operations_of<Branches>...>> parallel(const Branches&... branches) {
  using namespace detail;
  static_assert(!united<operations_of<Branches>...>::template contains<open_break>,
                "weft: break_if cannot leave a loop from inside parallel(...); put it after the parallel");
  return expression<united<operations_of<Branches>...>>(group_of(syntax_kind::parallel, {&branches...}));
}

namespace detail {

/// `sequence(first, second)`.
template <class First, class Second>
expression<united<First, Second>> operator>>(const tree<First>& first, const tree<Second>& second) {
  return expression<united<First, Second>>(group_of(syntax_kind::sequence, {&first, &second}));
}

} // namespace detail
} // namespace weft
