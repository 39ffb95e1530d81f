#include "lowering/ir/arithmetic.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

namespace weft::detail {
namespace {

template <class T>
using bits_type = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

template <class T>
T from_bits(std::uint64_t bits) {
  return std::bit_cast<T>(static_cast<bits_type<T>>(bits));
}

template <class T>
std::uint64_t to_bits(T number) {
  return std::bit_cast<bits_type<T>>(number);
}

std::uint64_t bit_for(bool holds) { return holds ? 1 : 0; }

std::uint64_t cut(std::uint64_t bits, data_type type) {
  return bits & ~std::uint64_t{0} >> (64 - 8 * type.size);
}

/// Calls `use` with the number as the narrowest of six types that holds it.
template <class Use>
std::uint64_t with_number(std::uint64_t bits, data_type type, const Use& use) {
  const bool is_wide = type.size == 8;
  if (type.kind == type_kind::floating)
    return is_wide ? use(from_bits<double>(bits)) : use(from_bits<float>(bits));
  if (type.kind == type_kind::signed_integer)
    return is_wide ? use(extended(bits, type)) : use(static_cast<std::int32_t>(extended(bits, type)));
  return is_wide ? use(bits) : use(static_cast<std::uint32_t>(bits));
}

/// Out of range, C++ leaves the result open, and a GPU gives the nearest.
template <class Integer>
std::uint64_t saturated(double number) {
  using limits = std::numeric_limits<Integer>;
  if (std::isnan(number))
    return 0;
  if (number >= static_cast<double>(limits::max()))
    return to_bits(limits::max());
  return to_bits(number <= static_cast<double>(limits::min()) ? limits::min() : static_cast<Integer>(number));
}

template <class T>
std::uint64_t convert(T number, data_type result) {
  if (result.kind == type_kind::boolean)
    return bit_for(number != T{});
  if (result.kind == type_kind::floating)
    return result.size == 8 ? to_bits(static_cast<double>(number)) : to_bits(static_cast<float>(number));
  if constexpr (std::is_floating_point_v<T>)
    return with_number(0, result, [&]<class To>(To /*zero*/) { return saturated<To>(number); });
  else
    return static_cast<std::uint64_t>(number);
}

template <std::floating_point T>
std::uint64_t compute(operation code, T left, T right) {
  switch (code) {
  case operation::add:
    return to_bits(left + right);
  case operation::subtract:
    return to_bits(left - right);
  case operation::multiply:
    return to_bits(left * right);
  case operation::divide:
    return to_bits(left / right);
  case operation::negate:
    return to_bits(-left);
  case operation::absolute:
    return to_bits(std::fabs(left));
  default:
    return to_bits(std::sqrt(left));
  }
}

template <std::integral T>
std::uint64_t compute(operation code, T left, T right) {
  const auto first = static_cast<std::uint64_t>(left);
  const auto second = static_cast<std::uint64_t>(right);
  const bool shifts_out = to_bits(right) >= 8 * sizeof(T);
  const bool is_minus_one = std::cmp_equal(right, -1);
  switch (code) {
  case operation::add:
    return first + second;
  case operation::subtract:
    return first - second;
  case operation::multiply:
    return first * second;
  case operation::divide:
    return right == 0 || is_minus_one ? 0 - first : to_bits<T>(left / right);
  case operation::remainder:
    return right == 0 || is_minus_one ? 0 : to_bits<T>(left % right);
  case operation::and_bits:
    return first & second;
  case operation::or_bits:
    return first | second;
  case operation::xor_bits:
    return first ^ second;
  case operation::shift_left:
    return shifts_out ? 0 : first << second % 64;
  case operation::shift_right:
    return shifts_out ? 0 - bit_for(is_negative(left)) : to_bits<T>(left >> second % (8 * sizeof(T)));
  case operation::negate:
    return 0 - first;
  default:
    return is_negative(left) ? 0 - first : first;
  }
}

} // namespace

std::int64_t extended(std::uint64_t bits, data_type type) {
  const unsigned unused = type.kind == type_kind::signed_integer ? 64 - 8 * type.size : 0;
  return static_cast<std::int64_t>(bits << unused) >> unused;
}

std::uint64_t apply(operation code, data_type result, data_type given, std::uint64_t left,
                    std::uint64_t right) {
  const auto with_right = [&]<class T>(T first) {
    const T second = from_bits<T>(right);
    switch (code) {
    case operation::convert:
      return convert(first, result);
    case operation::minimum:
      return to_bits(keep_extreme<false>{}(first, second));
    case operation::maximum:
      return to_bits(keep_extreme<true>{}(first, second));
    case operation::equal:
      return bit_for(first == second);
    case operation::unequal:
      return bit_for(first != second);
    case operation::less:
      return bit_for(first < second);
    case operation::at_most:
      return bit_for(first <= second);
    default:
      return compute(code, first, second);
    }
  };
  return cut(with_number(left, given, with_right), result);
}

std::string_view name_of(operation code) {
  constexpr std::array names{"add",         "subtract", "multiply",   "divide",      "remainder", "and",
                             "or",          "xor",      "shift_left", "shift_right", "minimum",   "maximum",
                             "equal",       "unequal",  "less",       "at_most",     "negate",    "absolute",
                             "square_root", "convert",  "choose",     "extract",     "pack"};
  static_assert(names.size() == static_cast<std::size_t>(operation::pack) + 1);
  return names[static_cast<std::size_t>(code)];
}

} // namespace weft::detail
