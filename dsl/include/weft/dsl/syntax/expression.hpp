#pragma once

#include <weft/dsl/syntax/syntax.hpp>

#include <string_view>
#include <type_traits>
#include <utility>

namespace weft {
namespace detail {

/// What every workflow expression is. It `Breaks` if it has a `break_if` and no loop around that yet.
template <bool Breaks>
class tree : public syntax_holder {
public:
  explicit tree(syntax_ptr root) : syntax_holder(std::move(root)) {}
};

template <bool Breaks>
std::bool_constant<Breaks> breaks_in(const tree<Breaks>&);

template <class Workflow>
inline constexpr bool breaks = decltype(detail::breaks_in(std::declval<const Workflow&>()))::value;

template <class Self, bool Breaks = false>
class nameable : public tree<Breaks> {
public:
  /// A copy with a label for errors, reports, pictures and profiles.
  [[nodiscard]] Self named(std::string_view name) const { return Self(with_name(syntax_of(*this), name)); }

  /// A copy whose kernels have this priority, but for those of a part that sets its own.
  [[nodiscard]] Self priority(weft::priority level) const {
    return Self(with_priority(syntax_of(*this), level));
  }

private:
  explicit nameable(syntax_ptr root) : tree<Breaks>(std::move(root)) {}
  friend Self;
};

template <bool Breaks = false>
class [[nodiscard]] expression : public nameable<expression<Breaks>, Breaks> {
public:
  explicit expression(syntax_ptr root) : expression::nameable(std::move(root)) {}
};

/// A step that runs a user's function.
class [[nodiscard]] step : public nameable<step> {
public:
  explicit step(syntax_ptr root) : nameable(std::move(root)) {}

  /// A copy that gets a kernel of its own, which nothing moves past.
  step opaque() const { return step(with_opacity(syntax_of(*this), true)); }

  /// A copy that promises to touch only what its arguments declare, where weft cannot see that for itself.
  step declared() const { return step(with_opacity(syntax_of(*this), false)); }
};

} // namespace detail

/// A step, a construct, or a `flow`.
template <class W>
concept workflow = requires(const W& candidate) { detail::breaks_in(candidate); };

} // namespace weft
