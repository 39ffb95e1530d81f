#pragma once

#include <weft/dsl/detail/operations.hpp>
#include <weft/dsl/detail/syntax.hpp>

#include <string_view>
#include <utility>

namespace weft {
namespace detail {

/// What every workflow expression is: a syntax tree, and in its type the device code that the tree needs.
template <class Operations>
class tree : public syntax_holder {
public:
  explicit tree(syntax_ptr root) : syntax_holder(std::move(root)) {}
};

template <class Operations>
Operations operations_in(const tree<Operations>&);

template <class Workflow>
using operations_of = decltype(detail::operations_in(std::declval<const Workflow&>()));

template <class Self, class Operations>
class nameable : public tree<Operations> {
public:
  /// A copy with a label for errors, reports, pictures and profiles.
  [[nodiscard]] Self named(std::string_view name) const { return Self(with_name(syntax_of(*this), name)); }

  /// A copy whose kernels have this priority, but for those of a part that sets its own.
  [[nodiscard]] Self priority(weft::priority urgency) const {
    return Self(with_priority(syntax_of(*this), urgency));
  }

private:
  explicit nameable(syntax_ptr root) : tree<Operations>(std::move(root)) {}
  friend Self;
};

template <class Operations>
class [[nodiscard]] expression : public nameable<expression<Operations>, Operations> {
public:
  explicit expression(syntax_ptr root) : expression::nameable(std::move(root)) {}
};

/// A step that runs a user's function.
template <class Operations>
class [[nodiscard]] step : public nameable<step<Operations>, Operations> {
public:
  explicit step(syntax_ptr root) : step::nameable(std::move(root)) {}

  /// A copy that may touch memory it does not declare. It gets a kernel of its own, and nothing moves past
  /// it.
  step opaque() const { return step(with_opacity(syntax_of(*this), true)); }
};

} // namespace detail

/// A step, a construct, or a `flow`.
template <class W>
concept workflow = requires(const W& candidate) { detail::operations_in(candidate); };

} // namespace weft
