#include "lowering/build/integer_checks.hpp"

#include <weft/dsl/core/conversions.hpp>

#include <fmt/format.h>

#include <bit>

namespace weft::detail {
namespace {

constexpr data_type double_type = data_type_of<double>();

expr does_not_fit(const expr& checked, integer_type target) {
  const bool has_sign = checked.type().kind == type_kind::signed_integer;
  expr too_high = less(number(word_type, target.highest()), convert(checked, word_type));
  if (!has_sign)
    return too_high;
  const expr wide = convert(checked, index_type);
  return choose(less(wide, index_constant(0)), less(wide, index_constant(target.lowest())), too_high);
}

} // namespace

expr is_past(const expr& index, const expr& limit) {
  return less(convert(limit, word_type), convert(index, word_type));
}

expr are_bad_extents(const std::vector<expr>& counts) {
  const auto real = [](double known) { return number(double_type, std::bit_cast<std::uint64_t>(known)); };
  expr negative = truth(false);
  expr product = real(1);
  for (const expr& count : counts) {
    negative = negative || less(count, index_constant(0));
    product = binary(operation::multiply, product,
                     convert(binary(operation::maximum, count, index_constant(1)), double_type));
  }
  return negative || less(real(0x1p62), product);
}

void check_fits(const expr& checked, integer_type target, const insertion& at) {
  if (target.size != 0)
    at.check(does_not_fit(checked, target), fault::integer_range,
             {convert(checked, index_type),
              index_constant(checked.type().kind == type_kind::signed_integer ? 1 : 0),
              number(index_type, target.highest())});
}

void check_scalar(const value_builder& values, const expr& checked, const narrowing& narrows,
                  const insertion& at) {
  const integer_type target = values.narrower_type(narrows);
  const std::optional<index_t> known = known_index(checked);
  if (target.size != 0 && known && is_true(does_not_fit(checked, target)))
    refuse(values.program(), at.statement,
           fmt::format("for a parameter of its function, {}",
                       describe_misfit(static_cast<std::uint64_t>(*known), narrows.given.is_signed,
                                       target.highest())));
  check_fits(checked, target, at);
}

void check_positions(const value_builder& values, const expr& count, index_t most, const narrowing& narrows,
                     const insertion& at) {
  const integer_type target = values.narrower_type(narrows);
  const std::optional<index_t> known = known_index(count);
  most = std::min(most, known.value_or(most));
  if (target.size == 0 || most <= 0 || target.holds(most - 1))
    return;
  if (known)
    refuse(values.program(), at.statement, describe_wide_positions(most, target.highest()));
  const expr highest = number(index_type, target.highest());
  at.check(less(highest, binary(operation::subtract, count, index_constant(1))), fault::position_range,
           {count, highest});
}

std::string describe_wide_positions(index_t count, std::uint64_t highest) {
  return fmt::format(
      "its positions reach {}, and its function takes them as a type that ends at {}; take them as index_t",
      count - 1, highest);
}

} // namespace weft::detail
