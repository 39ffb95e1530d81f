#pragma once

#include <weft/dsl/detail/codes.hpp>
#include <weft/dsl/failure.hpp>
#include <weft/dsl/runs_on_cpu.hpp>
#include <weft/dsl/span.hpp>

#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/fold_left.hpp>

#include <cstddef>
#include <type_traits>

// Operations name, as stateless types, the pieces of device code that an expression needs. Lowering turns
// the set of them into one kernel.
namespace weft::detail {

// What a step's function receives for each argument.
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
const T& receive(element_input<T>);
template <class T>
T& receive(element_output<T>);
template <class T>
const span<T>& receive(whole_array<T>);
template <class T>
const T& receive(scalar_input<T>);
template <class T>
T& receive(scalar_reference<T>);
index_t receive(position_input);
index_t receive(row_input);
index_t receive(column_input);
const failure& receive(failure_input);

template <class Parameter>
using received = decltype(detail::receive(Parameter{}));

/// Whether an integer argument is checked before the step runs, so that it may go to a narrower parameter.
template <class Parameter>
inline constexpr bool is_checked = !std::is_reference_v<received<Parameter>>;
template <class T>
inline constexpr bool is_checked<scalar_input<T>> = true;

/// Whether an argument lets a thread take four neighbouring elements with one load of at most 16 bytes.
template <class Parameter>
inline constexpr bool packs = true;
template <class T>
inline constexpr bool packs<element_input<T>> = sizeof(T) <= 4 && sizeof(T) != 3;
template <class T>
inline constexpr bool packs<element_output<T>> = packs<element_input<T>>;
// Neighbouring threads would gather four elements apart.
template <class T>
inline constexpr bool packs<whole_array<T>> = false;

template <class Parameter>
inline constexpr bool is_element = false;
template <class T>
inline constexpr bool is_element<element_input<T>> = true;
template <class T>
inline constexpr bool is_element<element_output<T>> = true;

/// What the passes may know of an operation. Its address identifies the operation.
struct operation_type {
  bool on_cpu = true;
  bool has_wide_form = false;
  /// The size of a reduction's value.
  std::size_t total_size = 0;
};

/// Operands: the target, then the leaves of `Code`.
template <class Code>
struct evaluation {
  static constexpr operation_type type{.on_cpu = Code::on_cpu};
};

/// Operands: the function, then one for each parameter.
template <class Function, class... Parameters>
struct single_call {
  static constexpr operation_type type{.on_cpu = runs_on_cpu<Function>};
};

template <class... Parameters>
inline constexpr bool all_pack = (packs<Parameters> && ...) && (is_element<Parameters> || ...);

/// Operands: as for `single_call`.
template <class Function, class... Parameters>
struct element_call {
  static constexpr operation_type type{.on_cpu = runs_on_cpu<Function>,
                                       .has_wide_form = all_pack<Parameters...>};
};

/// Operands: as for `single_call`, then the combining function and its identity.
template <class T, class Combine, class Function, class... Parameters>
struct reduction {
  static constexpr operation_type type{.on_cpu = runs_on_cpu<Function> && runs_on_cpu<Combine>,
                                       .has_wide_form = all_pack<Parameters...>,
                                       .total_size = sizeof(T)};
};

/// A slice at host offsets of an array that the device locates. Every kernel can cut one.
struct untyped_slice {
  static constexpr operation_type type{};
};

/// Stands in the set of an expression that has a `break_if` and no loop around it yet.
struct open_break {};

template <class... Operations>
struct operation_set {
  // The builtin, since `std::is_same_v` would be instantiated for each pair of steps.
  template <class Operation>
  static constexpr bool contains = (__is_same(Operation, Operations) || ...);
};

/// Joins sets that have nothing in common.
template <class... Left, class... Right>
operation_set<Left..., Right...> operator+(operation_set<Left...>, operation_set<Right...>);

struct join_sets {
  template <class Left, class Right>
  constexpr auto operator()(Left left, Right right) const -> decltype(left + right) {
    return {};
  }
};

/// Those of `Operations` that are not in `Excluded`.
template <class Excluded, class... Operations>
using set_without = decltype(boost::hana::fold_left(
    boost::hana::basic_tuple<std::conditional_t<Excluded::template contains<Operations>, operation_set<>,
                                                operation_set<Operations>>...>{},
    operation_set<>{}, join_sets{}));

template <class... Left, class... Right>
auto operator|(operation_set<Left...> left, operation_set<Right...>)
    -> decltype(left + set_without<operation_set<Left...>, Right...>{});

// A class, because g++ cannot expand a pack into the fold of an alias. It starts from the first set, since
// inserting that again would make a chain of `>>` take cubic time to compile.
template <class First = operation_set<>, class... Rest>
struct union_of {
  using type = decltype((First{} | ... | Rest{}));
};

template <class... Sets>
using united = typename union_of<Sets...>::type;

template <class Set>
struct closed_breaks {
  using type = Set;
};
template <class... Operations>
  requires(std::is_same_v<Operations, open_break> || ...)
struct closed_breaks<operation_set<Operations...>> {
  using type = set_without<operation_set<open_break>, Operations...>;
};

template <class Set>
using without_breaks = typename closed_breaks<Set>::type;

/// The operations that turn `Code` into a value. A leaf is one already.
template <class Code>
using operations_for = std::conditional_t<is_leaf<Code>, operation_set<>, operation_set<evaluation<Code>>>;

/// The kernels that run a set of operations. Lowering defines it.
template <class Set>
struct kernels_for;

} // namespace weft::detail
