#pragma once

#include <weft/dsl/data/grid.hpp>
#include <weft/dsl/data/var.hpp>
#include <weft/dsl/scalar/scalar.hpp>
#include <weft/dsl/syntax/syntax.hpp>

#include <source_location>
#include <string_view>

namespace weft {
namespace detail {

/// One argument of a step. `Parameter` is what the function receives, or void for nothing.
template <class Parameter>
struct typed_argument {
  using parameter = Parameter;
  argument_syntax content;
};

/// An argument that stands for where the element is.
template <class Parameter>
struct coordinate {};

template <class Parameter, class T>
typed_argument<Parameter> array_argument(const array_ref<T>& source, access use,
                                         std::source_location location) {
  typed_argument<Parameter> made{make_argument(value_of(source), use, location)};
  made.content.alignment = alignof(T);
  return made;
}

template <class Parameter, class T>
auto written_argument(const array_ref<T>& source, access use, std::source_location location) {
  static_assert(!std::is_const_v<T>, "weft: this array is const, so a step cannot write to it; pass it with "
                                     "in(...) or reads(...), or view it through a non-const pointer");
  return detail::array_argument<Parameter>(source, use, location);
}

argument_syntax make_extent(value_ptr rows, value_ptr columns, std::source_location location);
argument_syntax make_coordinate(argument_syntax::role kind);
argument_syntax with_role(argument_syntax given, argument_syntax::role kind, value_ptr setting);
argument_syntax make_failure(std::string_view message, std::source_location location);

template <class Parameter>
typed_argument<Parameter> to_argument(const typed_argument<Parameter>& given) {
  return given;
}

template <class Parameter>
typed_argument<Parameter> to_argument(const coordinate<Parameter>& /*given*/) {
  using role = argument_syntax::role;
  constexpr role in_grid = std::is_same_v<Parameter, row_input> ? role::row : role::column;
  return {make_coordinate(std::is_same_v<Parameter, position_input> ? role::position : in_grid)};
}

template <class S>
auto to_argument(const S& given) {
  static_assert(!has_elements<S>,
                "weft: say how the step uses this array: in, out or inout for its own element, "
                "or reads, writes or updates for all of it");
  static_assert(has_elements<S> || scalar_like<S>,
                "weft: a step's argument is a scalar, position, over(...), or an array under in, out, inout, "
                "reads, writes or updates; the function comes last");
  return typed_argument<scalar_input<type_of<S>>>{make_argument(value_as<type_of<S>>(given))};
}

} // namespace detail

/// The function receives this element of `source` as a `T`.
template <class T>
auto in(const array_ref<T>& source, std::source_location location = std::source_location::current()) {
  return detail::array_argument<detail::element_input<std::remove_const_t<T>>>(source, detail::access::in,
                                                                               location);
}

/// The function receives this element as a `T&` to set. An element left unwritten keeps its value.
template <class T>
auto out(const array_ref<T>& target, std::source_location location = std::source_location::current()) {
  return detail::written_argument<detail::element_output<T>>(target, detail::access::out, location);
}

/// The function receives this element as a `T&` to read and change.
template <class T>
auto inout(const array_ref<T>& target, std::source_location location = std::source_location::current()) {
  return detail::written_argument<detail::element_output<T>>(target, detail::access::inout, location);
}

/// The function receives all of `source` as a `span<const T>`, for gathers.
template <class T>
auto reads(const array_ref<T>& source, std::source_location location = std::source_location::current()) {
  return detail::array_argument<detail::whole_array<const T>>(source, detail::access::reads, location);
}

/// The function receives all of `target` as a `span<T>`, for scatters.
template <class T>
auto writes(const array_ref<T>& target, std::source_location location = std::source_location::current()) {
  return detail::written_argument<detail::whole_array<T>>(target, detail::access::writes, location);
}

/// The function receives all of `target` as a `span<T>` to read and change, as with atomics.
template <class T>
auto updates(const array_ref<T>& target, std::source_location location = std::source_location::current()) {
  return detail::written_argument<detail::whole_array<T>>(target, detail::access::updates, location);
}

/// The function receives a `keyed_sums<T>`, through which it adds to any elements of `target`. The order in
/// which floating-point amounts are added is not fixed.
template <class T>
auto adds(const array_ref<T>& target, std::source_location location = std::source_location::current()) {
  return detail::written_argument<detail::sums_input<T>>(target, detail::access::updates, location);
}

/// The function receives the var by address: a kernel or a captured call as a `const T*`.
template <class T>
detail::typed_argument<detail::scalar_reference<const T>>
reads(const var<T>& source, std::source_location location = std::source_location::current()) {
  return {detail::make_argument(detail::value_as<T>(source), detail::access::reads, location)};
}

/// The function receives the var as a `T&`, for `once` and for atomics.
template <class T>
detail::typed_argument<detail::scalar_reference<T>>
updates(const var<T>& target, std::source_location location = std::source_location::current()) {
  return {detail::make_argument(detail::value_as<T>(target), detail::access::updates, location)};
}

/// The function receives the element's index as an `index_t`.
inline constexpr detail::coordinate<detail::position_input> position{};
/// Under `over(rows, columns)`, the function receives the element's row, or its column, as an `index_t`.
inline constexpr detail::coordinate<detail::row_input> row_position{};
inline constexpr detail::coordinate<detail::column_input> column_position{};

/// The step covers the first `count` elements. The function receives nothing for this argument.
template <scalar_like Count>
detail::typed_argument<void> over(const Count& count,
                                  std::source_location location = std::source_location::current()) {
  return {detail::make_extent(detail::index_value(count), nullptr, location)};
}

/// The step covers `rows * columns` elements, row by row.
template <scalar_like Rows, scalar_like Columns>
detail::typed_argument<void> over(const Rows& rows, const Columns& columns,
                                  std::source_location location = std::source_location::current()) {
  return {detail::make_extent(detail::index_value(rows), detail::index_value(columns), location)};
}

/// The function receives a `failure`. Calling it ends the run after this step, with `message`. A reduction
/// that fails leaves its target as it was.
inline detail::typed_argument<detail::failure_input>
may_fail(std::string_view message, std::source_location location = std::source_location::current()) {
  return {detail::make_failure(message, location)};
}

} // namespace weft
