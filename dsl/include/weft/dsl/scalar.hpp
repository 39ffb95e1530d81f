#pragma once

#include <weft/dsl/detail/codes.hpp>
#include <weft/dsl/detail/operations.hpp>
#include <weft/dsl/detail/value.hpp>

#include <concepts>
#include <type_traits>
#include <utility>

namespace weft {
namespace detail {

/// A value that the device works out when a step needs it.
template <class Code>
class scalar {
public:
  using value_type = typename Code::type;

  explicit scalar(term data) : data_(std::move(data)) {}

  explicit operator bool() const {
    static_assert(never<Code>, "weft: a device scalar has no value on the host; branch on it with when(...) "
                               "or loop_while(...), or read a var with get()");
    return false;
  }

  friend const term& term_of(const scalar& self) { return self.data_; }

private:
  term data_;
};

template <class Code>
Code code_in(const scalar<Code>&);

template <class S>
concept device_scalar = requires(const S& candidate) { detail::code_in(candidate); };

} // namespace detail

/// A literal, a `var`, a `param`, `b[i]`, or an expression of them.
template <class S>
concept scalar_like = detail::device_scalar<S> || detail::storable<S>;

namespace detail {

template <class S>
struct code_of_scalar {
  using type = leaf<S>;
};
template <device_scalar S>
struct code_of_scalar<S> {
  using type = decltype(detail::code_in(std::declval<const S&>()));
};

template <class S>
using code_of = typename code_of_scalar<S>::type;
template <class S>
using type_of = typename code_of<S>::type;

/// The code of `S` converted to `T`. A literal is converted on the host.
template <class T, class S>
using code_as = std::conditional_t<device_scalar<S>, converted<T, code_of<S>>, leaf<T>>;

template <class S>
concept integer_scalar = scalar_like<S> && std::integral<type_of<S>>;

template <class T, class S>
decltype(auto) term_as(const S& source) {
  if constexpr (device_scalar<S>)
    return term_of(source);
  else
    return leaf_term(constant(static_cast<T>(source)));
}

template <class... S>
term joined_terms(const S&... sources) {
  term all;
  ((all = join(std::move(all), term_as<type_of<S>>(sources))), ...);
  return all;
}

/// `Function` of the scalars.
template <class Function, class... S>
scalar<applied<Function, code_of<S>...>> lift(const S&... sources) {
  return scalar<applied<Function, code_of<S>...>>(joined_terms(sources...));
}

/// `Code` over `data` as a single value, which needs `operations_for<Code>`.
template <class Code>
value_ptr value_of(const term& data) {
  if constexpr (is_leaf<Code>)
    return first_leaf(data);
  else
    return computed(evaluation<Code>::type, data, sizeof(typename Code::type));
}

template <class T, class S>
value_ptr value_as(const S& source) {
  return value_of<code_as<T, S>>(term_as<T>(source));
}

template <class S>
using index_operations = operations_for<code_as<index_t, S>>;

template <class S>
value_ptr index_value(const S& count) {
  static_assert(integer_scalar<S>, "weft: a count or an extent must be an integer scalar; convert it with "
                                   "cast<index_t>(...)");
  return value_as<index_t>(count);
}

} // namespace detail
} // namespace weft
