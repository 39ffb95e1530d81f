#pragma once

#include <weft/dsl/detail/codes.hpp>
#include <weft/dsl/detail/operations.hpp>
#include <weft/dsl/detail/value.hpp>

#include <concepts>
#include <type_traits>
#include <utility>

namespace weft {
namespace detail {

template <class Code>
inline constexpr bool is_loaded = false;
template <class T, class Place>
inline constexpr bool is_loaded<loaded<T, Place>> = true;

/// A value that the device works out when a step needs it.
template <class Code>
class scalar {
public:
  using value_type = typename Code::type;

  explicit scalar(term data) : data_(std::move(data)) {}

  scalar(const scalar&) = default;
  scalar(scalar&&) noexcept = default;
  ~scalar() = default;

  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): a term copes with it.
  scalar& operator=(const scalar& other) {
    if constexpr (is_loaded<Code>)
      refuse_assignment();
    data_ = other.data_;
    return *this;
  }

  template <class Source>
    requires is_loaded<Code>
  // NOLINTNEXTLINE(misc-unconventional-assign-operator): it never compiles.
  void operator=(const Source& /*source*/) const {
    refuse_assignment();
  }

  explicit operator bool() const {
    static_assert(never<Code>, "weft: a device scalar has no value on the host; branch on it with when(...) "
                               "or loop_while(...), or read a var with get()");
    return false;
  }

  friend const term& term_of(const scalar& self) { return self.data_; }

private:
  static void refuse_assignment() {
    static_assert(never<Code>, "weft: assigning to b[i] is not a step; write assign(b[i], value) in the "
                               "workflow, or b.copy_from(...) on the host");
  }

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
void check_is_count() {
  static_assert(integer_scalar<S>, "weft: a count or an extent must be an integer scalar; convert it with "
                                   "cast<index_t>(...)");
}

template <class S>
value_ptr index_value(const S& count) {
  check_is_count<S>();
  return value_as<index_t>(count);
}

/// A number of passes as an `index_t`. No loop reaches the largest, so that stands for all above it.
struct to_passes {
  template <class T>
  WEFT_DETAIL_INLINE index_t operator()(T count) const {
    if constexpr (may_not_fit<T, index_t>) {
      if (count > static_cast<T>(INT64_MAX))
        return INT64_MAX;
    }
    return static_cast<index_t>(count);
  }
};

template <class S>
using passes_code = std::conditional_t<
    !device_scalar<S>, leaf<index_t>,
    std::conditional_t<std::is_same_v<type_of<S>, index_t>, code_of<S>, applied<to_passes, code_of<S>>>>;

template <class S>
value_ptr passes_value(const S& count) {
  check_is_count<S>();
  if constexpr (device_scalar<S>)
    return value_of<passes_code<S>>(term_of(count));
  else
    return constant(to_passes{}(count));
}

} // namespace detail
} // namespace weft
