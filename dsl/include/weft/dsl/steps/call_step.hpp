#pragma once

#include <weft/dsl/function/composite.hpp>
#include <weft/dsl/function/narrowing.hpp>
#include <weft/dsl/steps/grid_arguments.hpp>
#include <weft/dsl/syntax/expression.hpp>

#include <boost/hana/at.hpp>
#include <boost/hana/basic_tuple.hpp>

#include <utility>

// Steps are written `step(arguments..., function)`. This takes such a list apart.
namespace weft::detail {

template <class Parameter>
using parameters_from =
    std::conditional_t<std::is_void_v<Parameter>, parameter_list<>, parameter_list<Parameter>>;

/// A function and its arguments, the function first.
template <class Function, class Parameters, class Written = Parameters>
struct invocation {
  template <template <class...> class Operation, class... Leading>
  using operation = typename Parameters::template bound<Operation, Leading..., Function>;
  using function = Function;
  using parameters = Parameters;
  /// Those of the user's function, which `Function` wraps if any is `composite`.
  using written = Written;

  argument_list arguments;

  const Function& closure() const {
    return *static_cast<const Function*>(arguments.all.front().content.source->bytes.get());
  }
};

template <class A>
inline constexpr bool is_argument = device_scalar<A> || has_elements<A> || std::is_arithmetic_v<A>;
template <class Parameter>
inline constexpr bool is_argument<typed_argument<Parameter>> = true;
template <class Parameter>
inline constexpr bool is_argument<coordinate<Parameter>> = true;

template <class Function, class... Parameters>
void note_narrowings(argument_list& arguments, parameter_list<Parameters...> /*all*/) {
  parameters_of<Function, received<Parameters>...>::template note<runs_on_cpu<Function>, 0,
                                                                  is_checked<Parameters>...>(
      std::span(arguments.all).subspan(1));
}

template <class Function, class... Arguments>
auto make_invocation(const Function& function, const Arguments&... arguments) {
  static_assert(!is_argument<Function>, "weft: the last argument of this step must be the function to run");
  static_assert(is_argument<Function> || std::is_class_v<Function>,
                "weft: a function's address means nothing on the device; wrap the call in a WEFT_FN lambda");
  using parameters = decltype((parameter_list<>{} + ... + parameters_from<typename Arguments::parameter>{}));
  using parts = typename parameters::template bound<parts_list>::type;
  using wrapped = std::conditional_t<std::is_same_v<parts, parameters>, Function,
                                     assembling<Function, parameters, parts>>;
  invocation<wrapped, parts, parameters> made{argument_list(constant(function), {&arguments.content...})};
  detail::note_narrowings<Function>(made.arguments, parameters{});
  return made;
}

struct invocation_maker {
  template <class... Parts>
  auto operator()(const Parts&... parts) const {
    return detail::make_invocation(parts...);
  }
};

template <class Make, class Tuple, std::size_t... Index>
auto rotate_last(const Tuple& all, std::index_sequence<Index...> /*leading*/) {
  return Make{}(*boost::hana::at_c<sizeof...(Index)>(all),
                detail::to_argument(*boost::hana::at_c<Index>(all))...);
}

/// Calls `Make` with the function, and then each argument as a `typed_argument`.
template <class Make, class First, class... Rest>
auto parse_with(const First& first, const Rest&... rest) {
  return detail::rotate_last<Make>(
      boost::hana::make_basic_tuple(std::addressof(first), std::addressof(rest)...),
      std::index_sequence_for<Rest...>{});
}

template <class... Parts>
auto parse_call(const Parts&... parts) {
  return detail::parse_with<invocation_maker>(parts...);
}

/// The step that runs `call` as an `Operation<Leading..., Function, Parameters...>`. A function that users
/// call spells out that it returns a step: with `auto`, nvcc leaves the user's line out of an error in their
/// function.
template <template <class...> class Operation, class... Leading, class Invocation>
step call_step(syntax_kind kind, Invocation call, const value_ptr& target = {}) {
  return step(make_step(kind, function_of<typename Invocation::template operation<Operation, Leading...>>(),
                        std::move(call.arguments), target));
}

} // namespace weft::detail
