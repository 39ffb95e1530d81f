#pragma once

#include <weft/dsl/core/failure.hpp>
#include <weft/dsl/core/span.hpp>
#include <weft/dsl/function/keyed_sums.hpp>
#include <weft/dsl/syntax/function_type.hpp>

#include <type_traits>

// What a step's function receives for each argument.
namespace weft::detail {

template <class T>
struct element_input {};
template <class T>
struct element_output {};
template <class T>
struct whole_array {};
template <class T>
struct scalar_input {};
template <class T>
struct scalar_reference {};
struct position_input {};
struct row_input {};
struct column_input {};
struct failure_input {};
template <class T>
struct sums_input {};
/// For a stage: where it reports a result that does not fit its target.
struct misfit_input {};
struct tile_input {};
/// For a stage that goes through many elements: the `binding` of an element or a coordinate.
template <class Parameter>
struct at_any {};

template <class Parameter>
struct binding;

template <class... Parameters>
struct parameter_list {
  template <template <class...> class Operation, class... Leading>
  using bound = Operation<Leading..., Parameters...>;
};

template <class... Left, class... Right>
parameter_list<Left..., Right...> operator+(parameter_list<Left...>, parameter_list<Right...>);

/// A parameter that has several operands. It lists their parameters as `parts`, and has a function
/// `assemble`, which makes what the function gets of what those receive.
template <class Parameter>
concept composite = requires { typename Parameter::parts; };

template <class T>
WEFT_FN const T& receive(element_input<T>);
template <class T>
WEFT_FN T& receive(element_output<T>);
template <class T>
WEFT_FN const span<T>& receive(whole_array<T>);
template <class T>
WEFT_FN const T& receive(scalar_input<T>);
template <class T>
WEFT_FN T& receive(scalar_reference<T>);
WEFT_FN index_t receive(position_input);
WEFT_FN index_t receive(row_input);
WEFT_FN index_t receive(column_input);
WEFT_FN const failure& receive(failure_input);
template <class T>
WEFT_FN const keyed_sums<T>& receive(sums_input<T>);
WEFT_FN const failure_place& receive(misfit_input);
WEFT_FN const tile_place& receive(tile_input);
template <class Parameter>
WEFT_FN const binding<Parameter>& receive(at_any<Parameter>);
template <composite Parameter>
WEFT_FN typename Parameter::assembled receive(Parameter);

template <class Parameter>
using received = decltype(detail::receive(Parameter{}));

/// Whether an integer argument is checked before the step runs, so that it may go to a narrower parameter.
template <class Parameter>
inline constexpr bool is_checked = !std::is_reference_v<received<Parameter>>;
template <class T>
inline constexpr bool is_checked<scalar_input<T>> = true;

template <class Parameter>
inline constexpr bool is_element = false;
template <class T>
inline constexpr bool is_element<element_input<T>> = true;
template <class T>
inline constexpr bool is_element<element_output<T>> = true;

template <class Parameter>
inline constexpr bool depends_on_position =
    is_element<Parameter> || std::is_same_v<Parameter, position_input> ||
    std::is_same_v<Parameter, row_input> || std::is_same_v<Parameter, column_input>;

template <class T>
constexpr parameter_type describe(element_input<T> /*tag*/) {
  return {.kind = parameter_kind::element_in,
          .type = data_type_of<T>(),
          .by_address = sizeof(T) > max_staged_size};
}
template <class T>
constexpr parameter_type describe(element_output<T> /*tag*/) {
  return {.kind = parameter_kind::element_out,
          .type = data_type_of<T>(),
          .by_address = sizeof(T) > max_staged_size};
}
template <class T>
constexpr parameter_type describe(scalar_input<T> /*tag*/) {
  constexpr data_type type = data_type_of<T>();
  return {.kind = parameter_kind::scalar, .type = type, .by_address = type.size > max_scalar_in_registers};
}
template <class T>
constexpr parameter_type describe(whole_array<T> /*tag*/) {
  return {.kind = parameter_kind::array, .type = {}};
}
template <class T>
constexpr parameter_type describe(scalar_reference<T> /*tag*/) {
  return {.kind = parameter_kind::reference, .type = {}};
}
constexpr parameter_type describe(position_input /*tag*/) {
  return {.kind = parameter_kind::position, .type = {}};
}
constexpr parameter_type describe(row_input /*tag*/) { return {.kind = parameter_kind::row, .type = {}}; }
constexpr parameter_type describe(column_input /*tag*/) {
  return {.kind = parameter_kind::column, .type = {}};
}
constexpr parameter_type describe(failure_input /*tag*/) {
  return {.kind = parameter_kind::failure, .type = {}};
}
constexpr parameter_type describe(misfit_input /*tag*/) { return describe(failure_input{}); }
constexpr parameter_type describe(tile_input /*tag*/) { return {.kind = parameter_kind::tile, .type = {}}; }
template <class T>
constexpr parameter_type describe(sums_input<T> /*tag*/) {
  return {.kind = parameter_kind::sums, .type = data_type_of<T>(), .by_address = true};
}
template <class Parameter>
constexpr parameter_type describe(at_any<Parameter> /*tag*/) {
  return is_element<Parameter> ? describe(scalar_reference<void>{}) : describe(scalar_input<index_t>{});
}

} // namespace weft::detail
