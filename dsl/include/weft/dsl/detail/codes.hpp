#pragma once

#include <weft/dsl/config.hpp>
#include <weft/dsl/detail/signature.hpp>
#include <weft/dsl/detail/value.hpp>
#include <weft/dsl/runs_on_cpu.hpp>

#include <type_traits>
#include <utility>

// The code of a scalar expression is a tree of stateless types. Each takes `arity` operands, the first of
// them at index `at`, from a context that offers `read<T>(index)`, `fail(...)` and `failed()`.
namespace weft::detail {

/// Why a run ended early.
enum class fault : std::uint8_t {
  none,
  reported,
  pass_limit,
  index_range,
  slice_range,
  extent_range,
  unequal_extents,
  overlap,
  division_by_zero,
  integer_range,
  counter_range,
  position_range,
  thrown,
};

template <class T>
struct leaf {
  using type = T;
  static constexpr int arity = 1;
  static constexpr bool on_cpu = true;
  static constexpr bool may_fail = false;

  template <class Context>
  static WEFT_DETAIL_INLINE const T& evaluate(Context& context, int at) {
    return context.template read<T>(at);
  }
};

template <class Code>
inline constexpr bool is_leaf = false;
template <class T>
inline constexpr bool is_leaf<leaf<T>> = true;

template <class... Counts>
WEFT_FN constexpr int sum_of_first([[maybe_unused]] int taken, Counts... counts) {
  int total = 0;
  ((total += taken-- > 0 ? counts : 0), ...);
  return total;
}

template <class T, class... Codes>
struct compound {
  using type = T;
  static constexpr int arity = (Codes::arity + ... + 0);
  static constexpr bool on_cpu = (Codes::on_cpu && ...);
  static constexpr bool may_fail = (Codes::may_fail || ...);

  /// Where the operands of child number `Child` start.
  template <int Child>
  static constexpr int start = sum_of_first(Child, Codes::arity...);
};

/// A stateless function of its children's values.
template <class Function, class... Codes>
struct applied : compound<std::decay_t<std::invoke_result_t<Function, typename Codes::type...>>, Codes...> {
  template <class Context>
  static WEFT_DETAIL_INLINE auto evaluate(Context& context, int at) {
    return evaluate(context, at, std::index_sequence_for<Codes...>{});
  }
  template <class Context, std::size_t... Child>
  static WEFT_DETAIL_INLINE auto evaluate(Context& context, int at, std::index_sequence<Child...> /*all*/) {
    return Function{}(Codes::evaluate(context, at + applied::template start<Child>)...);
  }
};

/// Fails unless `number` fits the `target`.
template <class Context, class T>
WEFT_DETAIL_INLINE void check_fit(Context& context, T number, integer_type target) {
  if (!target.holds(as_integer(number)))
    context.fail(fault::integer_range, static_cast<index_t>(number), integer_type_of<T>().is_signed,
                 static_cast<index_t>(target.highest()));
}

/// An integer as a `T`, which cannot hold every value of its type.
template <class T, class Code>
struct narrowed : compound<T, Code> {
  static constexpr bool may_fail = true;

  template <class Context>
  static WEFT_DETAIL_INLINE T evaluate(Context& context, int at) {
    const typename Code::type number = Code::evaluate(context, at);
    detail::check_fit(context, number, integer_type_of<T>());
    return static_cast<T>(number);
  }
};

/// A user's function, which is the first operand. It is not called with the result of a failure.
template <class T, class Function, class... Codes>
struct called : compound<T, leaf<Function>, Codes...> {
  static constexpr bool on_cpu = runs_on_cpu<Function> && (Codes::on_cpu && ...);
  static constexpr bool may_fail = ((Codes::may_fail || integer_like<typename Codes::type>) || ...);

  template <std::size_t Index>
  using parameter = parameter_at<Index, Function, const typename Codes::type&...>;

  template <class Context>
  static WEFT_DETAIL_INLINE T evaluate(Context& context, int at) {
    return evaluate(context, at, std::index_sequence_for<Codes...>{});
  }
  template <class Context, std::size_t... Child>
  static WEFT_DETAIL_INLINE T evaluate(Context& context, int at, std::index_sequence<Child...> /*all*/) {
    static_assert(keeps_values<Function, true, const typename Codes::type&...>);
    return invoke(context, at,
                  checked<parameter<Child>>(
                      context, Codes::evaluate(context, at + called::template start<Child + 1>))...);
  }

  template <class Parameter, class Context, class Argument>
  static WEFT_DETAIL_INLINE const Argument& checked([[maybe_unused]] Context& context,
                                                    const Argument& given) {
    if constexpr (Parameter::narrower_type().size != 0)
      detail::check_fit(context, given, Parameter::narrower_type());
    return given; // NOLINT(bugprone-return-const-ref-from-parameter): it is used within the same expression.
  }
  template <class Context>
  static WEFT_DETAIL_INLINE T invoke(Context& context, int at, const typename Codes::type&... values) {
    return called::may_fail && context.failed()
               ? T{}
               : static_cast<T>(context.template read<Function>(at)(values...));
  }
};

/// `Condition ? Then : Else`, evaluating only the chosen side.
template <class T, class Condition, class Then, class Else>
struct chosen : compound<T, Condition, Then, Else> {
  template <class Context>
  static WEFT_DETAIL_INLINE T evaluate(Context& context, int at) {
    if (Condition::evaluate(context, at))
      return static_cast<T>(Then::evaluate(context, at + Condition::arity));
    return static_cast<T>(Else::evaluate(context, at + Condition::arity + Then::arity));
  }
};

/// `&&` when `Decisive` is false, `||` when it is true.
template <bool Decisive, class Left, class Right>
struct short_circuit : compound<bool, Left, Right> {
  template <class Context>
  static WEFT_DETAIL_INLINE bool evaluate(Context& context, int at) {
    if (static_cast<bool>(Left::evaluate(context, at)) == Decisive)
      return Decisive;
    return static_cast<bool>(Right::evaluate(context, at + Left::arity));
  }
};

/// Integer `/` or `%`, which would trap on the CPU and give any value on the GPU where C++ leaves it open.
template <bool Remainder, class Left, class Right>
struct integer_division : compound<decltype(typename Left::type{} / typename Right::type{1}), Left, Right> {
  using type = typename integer_division::compound::type;
  static constexpr bool may_fail = true;

  template <class Context>
  static WEFT_DETAIL_INLINE type evaluate(Context& context, int at) {
    const auto left = static_cast<type>(Left::evaluate(context, at));
    const auto right = static_cast<type>(Right::evaluate(context, at + Left::arity));
    if (right == 0) {
      context.fail(fault::division_by_zero);
      return 0;
    }
    if constexpr (std::is_signed_v<type>) {
      if (right == -1)
        return Remainder ? 0 : static_cast<type>(0 - static_cast<std::make_unsigned_t<type>>(left));
    }
    return Remainder ? left % right : left / right;
  }
};

template <class T, class Array, class Offset, class Count>
struct sliced : compound<raw_array, Array, Offset, Count> {
  static constexpr bool may_fail = true;

  template <class Context>
  static WEFT_DETAIL_INLINE raw_array evaluate(Context& context, int at) {
    const raw_array whole = Array::evaluate(context, at);
    const index_t offset = Offset::evaluate(context, at + Array::arity);
    const index_t count = Count::evaluate(context, at + Array::arity + Offset::arity);
    if (offset >= 0 && count >= 0 && offset <= whole.size && count <= whole.size - offset)
      return {.data = static_cast<T*>(whole.data) + offset, .size = count};
    context.fail(fault::slice_range, offset, count, whole.size);
    return {};
  }
};

/// The one-element array at `Index`.
template <class T, class Array, class Index>
struct indexed : compound<raw_array, Array, Index> {
  static constexpr bool may_fail = true;

  template <class Context>
  static WEFT_DETAIL_INLINE raw_array evaluate(Context& context, int at) {
    const raw_array whole = Array::evaluate(context, at);
    const index_t index = Index::evaluate(context, at + Array::arity);
    if (index >= 0 && index < whole.size)
      return {.data = static_cast<T*>(whole.data) + index, .size = 1};
    context.fail(fault::index_range, index, whole.size);
    return {};
  }
};

/// The value in a one-element array. `T` is const where the array is.
template <class T, class Place>
struct loaded : compound<std::remove_const_t<T>, Place> {
  template <class Context>
  static WEFT_DETAIL_INLINE std::remove_const_t<T> evaluate(Context& context, int at) {
    const raw_array place = Place::evaluate(context, at);
    return place.size == 0 ? T{} : *static_cast<const T*>(place.data);
  }
};

template <class T>
struct convert_to {
  template <class From>
  WEFT_DETAIL_INLINE T operator()(const From& from) const {
    return static_cast<T>(from);
  }
};

template <class T, class Code>
using converted =
    std::conditional_t<std::is_same_v<T, typename Code::type>, Code, applied<convert_to<T>, Code>>;

} // namespace weft::detail
