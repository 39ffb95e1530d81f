#pragma once

#include <weft/dsl/data/var.hpp>
#include <weft/dsl/steps/call_step.hpp>

#include <source_location>

namespace weft {
namespace detail {

template <class Parameters>
inline constexpr bool needs_element = false;
template <class... Parameters>
inline constexpr bool needs_element<parameter_list<Parameters...>> = (depends_on_position<Parameters> || ...);

/// `source` as an argument of type `T`. An integer that does not fit is an error.
template <class T, class S>
auto argument_as(const S& source) {
  static_assert(std::is_convertible_v<type_of<S>, T>,
                "weft: this scalar does not convert to the type of its target; convert it with cast<T>(...)");
  check_keeps_fraction<type_of<S>, T>();
  if constexpr (!device_scalar<S>) {
    return typed_argument<scalar_input<T>>{make_argument(constant(without_loss<T>(source)))};
  } else if constexpr (may_not_fit<type_of<S>, T>) {
    return typed_argument<scalar_input<T>>{
        make_argument(derived(value_kind::narrowed, data_type_of<T>(), {value_of(source)}))};
  } else {
    return typed_argument<scalar_input<T>>{make_argument(value_as<T>(source))};
  }
}

} // namespace detail

/// Sets `target` to the value of `source`.
template <class T, scalar_like Source>
detail::expression<> assign(const var<T>& target, const Source& source,
                            std::source_location location = std::source_location::current()) {
  return detail::expression<>(
      make_assignment(value_of(target), detail::argument_as<T>(source).content, location));
}

/// `assign(b[i], source)` sets one element.
template <class T, scalar_like Source>
detail::step assign(const detail::element<T>& target, const Source& source,
                    std::source_location location = std::source_location::current()) {
  static_assert(!std::is_const_v<T>,
                "weft: this array is const, so a step cannot write to it; view it through a "
                "non-const pointer");
  return detail::step(make_assignment(value_of(target),
                                      detail::argument_as<std::remove_const_t<T>>(source).content, location));
}

/// `once(arguments..., f)` calls `f` a single time, on one thread.
template <class... Arguments>
detail::step once(const Arguments&... arguments) {
  auto call = detail::parse_call(arguments...);
  static_assert(!detail::needs_element<typename decltype(call)::written>,
                "weft: once has no element or position; pass arrays with reads, writes or updates");
  return detail::call_step<detail::single_call>(detail::syntax_kind::once, std::move(call));
}

} // namespace weft
