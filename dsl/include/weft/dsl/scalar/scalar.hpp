#pragma once

#include <weft/dsl/function/operations.hpp>
#include <weft/dsl/syntax/value.hpp>

#include <concepts>
#include <type_traits>
#include <utility>

namespace weft {
namespace detail {

/// A `T` that the device works out when a step needs it.
template <class T>
class scalar : public value_holder {
public:
  using value_type = T;

  explicit scalar(value_ptr source) : value_holder(std::move(source)) {}

  /// One data member of a struct, as in `p.member(&point::x)`.
  template <class Member, class Owner>
    requires std::is_base_of_v<Owner, T>
  scalar<std::remove_cv_t<Member>> member(Member Owner::* which) const {
    static_assert(storable<Member>,
                  "weft: a scalar cannot be an array or a member function; use call(f, scalar)");
    const room_for<T> whole;
    const auto offset = reinterpret_cast<std::uintptr_t>(std::addressof(whole.values[0].*which)) -
                        reinterpret_cast<std::uintptr_t>(&whole);
    return scalar<std::remove_cv_t<Member>>(
        computed(operation::extract, data_type_of<std::remove_cv_t<Member>>(),
                 {value_of(*this), constant(static_cast<unsigned>(offset))}));
  }

  explicit operator bool() const {
    static_assert(never<T>, "weft: a device scalar has no value on the host; branch on it with when(...) "
                            "or loop_while(...), or read a var with get()");
    return false;
  }
};

template <class T>
T type_in(const scalar<T>&);

template <class S>
concept device_scalar = requires(const S& candidate) { detail::type_in(candidate); };

} // namespace detail

/// A literal, a `var`, a `param`, `b[i]`, or an expression of them.
template <class S>
concept scalar_like = detail::device_scalar<S> || detail::storable<S>;

namespace detail {

template <class S>
struct scalar_traits {
  using type = S;
};
template <device_scalar S>
struct scalar_traits<S> {
  using type = typename S::value_type;
};

template <class S>
using type_of = typename scalar_traits<S>::type;

template <class S>
concept integer_scalar = scalar_like<S> && std::integral<type_of<S>>;

template <class S>
decltype(auto) to_value(const S& source) {
  if constexpr (device_scalar<S>)
    return value_of(source);
  else
    return constant(source);
}

/// A stateless `Function` of the scalars, which nvcc compiles.
template <class Function, class... S>
auto lift(const S&... sources) {
  using result = std::decay_t<std::invoke_result_t<Function, const type_of<S>&...>>;
  return scalar<result>(called(function_of<value_call_of<result, Function, scalar_input<type_of<S>>...>>(),
                               {constant(Function{}), to_value(sources)...}));
}

template <class T>
struct convert_to {
  static constexpr bool runs_on_cpu = true;

  template <class From>
  WEFT_DETAIL_INLINE T operator()(const From& from) const {
    return static_cast<T>(comparable(from));
  }
};

/// `source` converted to `T`. A literal is converted on the host.
template <class T, class S>
value_ptr value_as(const S& source) {
  if constexpr (!device_scalar<S>)
    return constant(static_cast<T>(source));
  else if constexpr (std::is_same_v<T, type_of<S>>)
    return value_of(source);
  else if constexpr (built_in<T> && built_in<type_of<S>>)
    return converted(value_of(source), data_type_of<T>());
  else
    return value_of(lift<convert_to<T>>(source));
}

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

template <class S>
value_ptr passes_value(const S& count) {
  check_is_count<S>();
  return as_passes(to_value(count));
}

} // namespace detail
} // namespace weft
