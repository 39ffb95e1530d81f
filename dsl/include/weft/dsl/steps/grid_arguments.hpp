#pragma once

#include <weft/dsl/data/grid.hpp>
#include <weft/dsl/function/grid_parameters.hpp>
#include <weft/dsl/steps/arguments.hpp>

#include <source_location>
#include <utility>

// Arrays with axes as the arguments of a step.
namespace weft {
namespace detail {

template <class T, int Rank, bool Strided>
array_ref<T> elements_of(const with_axes<T, Rank, Strided>& array) {
  return array_ref<T>(grid_of(array)->elements);
}

template <class Parameter, class T, int Rank, bool Strided>
auto by_element(typed_argument<Parameter> plain, const with_axes<T, Rank, Strided>& array) {
  plain.content.grid = grid_of(array);
  using strided = strided_element<std::remove_reference_t<received<Parameter>>, Rank>;
  return typed_argument<std::conditional_t<Strided, strided, Parameter>>{std::move(plain.content)};
}

template <class Element, class T, int Rank, bool Strided>
typed_argument<whole_grid<Element, Rank, Strided>> as_whole(typed_argument<whole_array<Element>> plain,
                                                            const with_axes<T, Rank, Strided>& array) {
  plain.content.grid = grid_of(array);
  return {std::move(plain.content)};
}

template <int Reach, class T, int Rank, bool Strided>
typed_argument<neighbours_input<std::remove_const_t<T>, Rank, Strided, Reach>>
neighbours_in(const with_axes<T, Rank, Strided>& array, boundary_rule rule, std::source_location location) {
  static_assert(Reach >= 0,
                "weft: the reach of neighbours is the furthest offset that the function reads, so 0 or more");
  argument_syntax made =
      with_role(detail::as_whole(weft::reads(detail::elements_of(array), location), array).content,
                argument_syntax::role::neighbours, constant(rule));
  made.reach = Reach;
  return {std::move(made)};
}

} // namespace detail

// The element arguments of one step have to have one shape, if they have any.
template <class T, int Rank>
auto in(const shaped_ref<T, Rank>& array, std::source_location location = std::source_location::current()) {
  return detail::by_element(weft::in(array.flat(), location), array);
}
template <class T, int Rank>
auto in(const strided_ref<T, Rank>& array, std::source_location location = std::source_location::current()) {
  return detail::by_element(weft::in(detail::elements_of(array), location), array);
}
template <class T, int Rank>
auto out(const shaped_ref<T, Rank>& array, std::source_location location = std::source_location::current()) {
  return detail::by_element(weft::out(array.flat(), location), array);
}
template <class T, int Rank>
auto out(const strided_ref<T, Rank>& array, std::source_location location = std::source_location::current()) {
  return detail::by_element(weft::out(detail::elements_of(array), location), array);
}
template <class T, int Rank>
auto inout(const shaped_ref<T, Rank>& array,
           std::source_location location = std::source_location::current()) {
  return detail::by_element(weft::inout(array.flat(), location), array);
}
template <class T, int Rank>
auto inout(const strided_ref<T, Rank>& array,
           std::source_location location = std::source_location::current()) {
  return detail::by_element(weft::inout(detail::elements_of(array), location), array);
}

// The function receives a `shaped_span` or a `strided_span`.
template <class T, int Rank>
auto reads(const shaped_ref<T, Rank>& array,
           std::source_location location = std::source_location::current()) {
  return detail::as_whole(weft::reads(array.flat(), location), array);
}
template <class T, int Rank>
auto reads(const strided_ref<T, Rank>& array,
           std::source_location location = std::source_location::current()) {
  return detail::as_whole(weft::reads(detail::elements_of(array), location), array);
}
template <class T, int Rank>
auto writes(const shaped_ref<T, Rank>& array,
            std::source_location location = std::source_location::current()) {
  return detail::as_whole(weft::writes(array.flat(), location), array);
}
template <class T, int Rank>
auto writes(const strided_ref<T, Rank>& array,
            std::source_location location = std::source_location::current()) {
  return detail::as_whole(weft::writes(detail::elements_of(array), location), array);
}
template <class T, int Rank>
auto updates(const shaped_ref<T, Rank>& array,
             std::source_location location = std::source_location::current()) {
  return detail::as_whole(weft::updates(array.flat(), location), array);
}
template <class T, int Rank>
auto updates(const strided_ref<T, Rank>& array,
             std::source_location location = std::source_location::current()) {
  return detail::as_whole(weft::updates(detail::elements_of(array), location), array);
}

/// The function receives a `neighbourhood<T, Rank>`, which reads the elements up to `Reach` away from this
/// one along each axis. `rule` says what lies past the edges of `array`, also if that is a window.
template <int Reach, class T, int Rank>
auto neighbours(const shaped_ref<T, Rank>& array, boundary_rule rule,
                std::source_location location = std::source_location::current()) {
  return detail::neighbours_in<Reach>(array, rule, location);
}
template <int Reach, class T, int Rank>
auto neighbours(const strided_ref<T, Rank>& array, boundary_rule rule,
                std::source_location location = std::source_location::current()) {
  return detail::neighbours_in<Reach>(array, rule, location);
}
/// A plain array has one axis.
template <int Reach, class T>
auto neighbours(const array_ref<T>& array, boundary_rule rule,
                std::source_location location = std::source_location::current()) {
  return detail::neighbours_in<Reach>(shaped_ref<T, 1>(detail::as_line(value_of(array))), rule, location);
}

/// The function receives the element's index along `axis` of the step's shape, as an `index_t`.
inline detail::typed_argument<detail::axis_input> axis_position(int axis) {
  using namespace detail;
  return {with_role({}, argument_syntax::role::axis, constant(index_t{axis}))};
}

} // namespace weft
