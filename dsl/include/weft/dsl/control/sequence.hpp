#pragma once

#include <weft/dsl/syntax/expression.hpp>

#include <iterator>
#include <utility>
#include <vector>

namespace weft {
namespace detail {

template <class Range>
using member_of = std::remove_cvref_t<decltype(*std::begin(std::declval<Range&>()))>;

template <class Range>
concept workflow_range = workflow<member_of<Range>>;

template <class Range>
syntax_ptr group_range(syntax_kind kind, Range& parts, std::source_location location) {
  std::vector<syntax_ptr> children;
  for (const auto& part : parts)
    // NOLINTNEXTLINE(performance-inefficient-vector-operation): it may have no size.
    children.push_back(syntax_of(part));
  return make_construct(kind, nullptr, std::move(children), location);
}

template <bool Breaks>
void check_stays_in_branch() {
  static_assert(!Breaks,
                "weft: break_if cannot leave a loop from inside parallel(...); put it after the parallel");
}

} // namespace detail

/// Runs the parts in order: each sees all that those before it did.
template <workflow... Parts>
auto sequence(const Parts&... parts) {
  using namespace detail;
  return expression<(breaks<Parts> || ...)>(group_of(syntax_kind::sequence, {&parts...}));
}

/// Runs independent branches side by side. Declared accesses that conflict are an error at `compile`.
template <workflow... Branches>
detail::expression<> parallel(const Branches&... branches) {
  using namespace detail;
  check_stays_in_branch<(breaks<Branches> || ...)>();
  return expression<>(group_of(syntax_kind::parallel, {&branches...}));
}

/// The same two for a container or a range of workflows, such as a `std::vector<flow>`.
template <detail::workflow_range Parts>
auto sequence(Parts&& parts, std::source_location location = std::source_location::current()) {
  using namespace detail;
  return expression<breaks<member_of<Parts>>>(group_range(syntax_kind::sequence, parts, location));
}

template <detail::workflow_range Branches>
detail::expression<> parallel(Branches&& branches,
                              std::source_location location = std::source_location::current()) {
  using namespace detail;
  check_stays_in_branch<breaks<member_of<Branches>>>();
  return expression<>(group_range(syntax_kind::parallel, branches, location));
}

namespace detail {

/// An operator has no default arguments, so the conversion of its operand finds where it is written.
template <bool Breaks>
struct located_tree {
  located_tree(const tree<Breaks>& given,
               std::source_location where = std::source_location::current()) noexcept
      : part(&given), location(where) {}

  const syntax_holder* part;
  std::source_location location;
};

// `sequence(first, second)`.
template <bool First>
expression<First> operator>>(const tree<First>& first, located_tree<false> second) {
  return expression<First>(group_of(syntax_kind::sequence, {&first, second.part}, second.location));
}

template <bool First>
expression<true> operator>>(const tree<First>& first, located_tree<true> second) {
  return expression<true>(group_of(syntax_kind::sequence, {&first, second.part}, second.location));
}

} // namespace detail
} // namespace weft
