#pragma once

#include <weft/dsl/detail/call_step.hpp>
#include <weft/dsl/span.hpp>
#include <weft/dsl/var.hpp>

#include <source_location>

namespace weft {
namespace detail {

template <class Parameters>
inline constexpr bool needs_element = false;
template <class... Parameters>
inline constexpr bool needs_element<parameter_list<Parameters...>> =
    ((is_element<Parameters> || std::is_same_v<Parameters, position_input> ||
      std::is_same_v<Parameters, row_input> || std::is_same_v<Parameters, column_input>) ||
     ...);

struct store_first {
  static constexpr bool runs_on_cpu = true;

  template <class T>
  WEFT_DETAIL_INLINE void operator()(span<T> place, const T& stored) const {
    place[0] = stored;
  }
};

/// `source` as an argument of type `T`. An integer that does not fit is an error.
template <class T, class S>
auto argument_as(const S& source) {
  static_assert(std::is_convertible_v<type_of<S>, T>,
                "weft: this scalar does not convert to the type of its target; convert it with cast<T>(...)");
  check_keeps_fraction<type_of<S>, T>();
  if constexpr (!device_scalar<S>) {
    return typed_argument<scalar_input<T>>{make_argument(constant(without_loss<T>(source)))};
  } else {
    constexpr bool narrows = may_not_fit<type_of<S>, T>;
    using code = std::conditional_t<narrows, narrowed<T, code_of<S>>, code_as<T, S>>;
    term data = term_of(source);
    data.can_fail = data.can_fail || narrows;
    return typed_argument<scalar_input<T>, operations_for<code>>{make_argument(value_of<code>(data))};
  }
}

} // namespace detail

/// Sets `target` to the value of `source`.
template <class T, scalar_like Source>
auto assign(const var<T>& target, const Source& source,
            std::source_location location = std::source_location::current()) {
  using namespace detail;
  auto given = argument_as<T>(source);
  return expression<typename decltype(given)::operations>(
      make_assignment(value_as<T>(target), std::move(given.content), location));
}

/// `assign(b[i], source)` sets one element.
template <class T, class Place, scalar_like Source>
auto assign(const detail::scalar<detail::loaded<T, Place>>& element, const Source& source,
            std::source_location location = std::source_location::current()) {
  using namespace detail;
  term place = term_of(element);
  place.operands.front().use = access::none;
  return call_step<single_call>(
      syntax_kind::once, make_invocation(store_first{}, writes(array<T, Place>(std::move(place)), location),
                                         argument_as<std::remove_const_t<T>>(source)));
}

/// `once(arguments..., f)` calls `f` a single time, on one thread.
template <class... Arguments>
auto once(const Arguments&... arguments) {
  auto call = detail::parse_call(arguments...);
  static_assert(!detail::needs_element<typename decltype(call)::parameters>,
                "weft: once has no element or position; pass arrays with reads, writes or updates");
  return detail::call_step<detail::single_call>(detail::syntax_kind::once, std::move(call));
}

} // namespace weft
