#pragma once

#include <type_traits>
#include <utility>

namespace weft::detail {

/// The part of a workflow that gives `co_await` a result.
template <class T>
class yielding {
  static_assert(std::is_object_v<T>, "weft: flow_of<T> holds a value; return weft::flow for none, and a var "
                                     "or a buffer by value, since a copy names the same storage");

public:
  /// What `co_await` gives. A var or a buffer in it has its contents once the steps have run.
  const T& value() const& { return value_; }
  T value() && { return std::move(value_); }

protected:
  // NOLINTNEXTLINE(performance-unnecessary-value-param): a var copies, but other types move.
  yielding(std::in_place_t /*tag*/, T given) : value_(std::move(given)) {}

private:
  T value_;
};

template <class T>
void yielding_in(const yielding<T>&);

template <class Workflow>
concept yields_value = requires(const Workflow& candidate) { detail::yielding_in(candidate); };

} // namespace weft::detail
