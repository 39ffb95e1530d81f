#include "lowering/ptx/ptx_division.hpp"

#include "lowering/snippets/snippet_source.hpp"

#include <fmt/format.h>

#include <bit>
#include <limits>

// The method is Granlund and Montgomery's, from "Division by invariant integers using multiplication".
namespace weft::detail {
namespace {

/// Statements that set `weft_quotient` from `weft_dividend`.
std::string quotient_by(std::uint64_t divisor, bool is_signed, std::size_t bits) {
  const auto length = static_cast<std::size_t>(std::bit_width(divisor - 1));
  if (!is_signed && std::has_single_bit(divisor))
    return fmt::format("shr.u{} weft_quotient, weft_dividend, {};\n", bits, length);
  // The factor has one bit more than a register, which the dividend is added for.
  const auto factor =
      static_cast<std::uint64_t>((__uint128_t{1} << (bits + length - (is_signed ? 1 : 0))) / divisor + 1) &
      ~std::uint64_t{0} >> (64 - bits);
  if (is_signed)
    return fmt::format(
        "mad.hi.s{0} weft_part, weft_dividend, {1:#x}, weft_dividend;\nshr.s{0} weft_part, weft_part, {2};\n"
        "shr.u{0} weft_quotient, weft_dividend, {3};\nadd.s{0} weft_quotient, weft_quotient, weft_part;\n",
        bits, factor, length - 1, bits - 1);
  return fmt::format(
      "mul.hi.u{0} weft_part, weft_dividend, {1:#x};\nsub.u{0} weft_quotient, weft_dividend, weft_part;\n"
      "shr.u{0} weft_quotient, weft_quotient, 1;\nadd.u{0} weft_quotient, weft_quotient, weft_part;\n"
      "shr.u{0} weft_quotient, weft_quotient, {2};\n",
      bits, factor, length - 1);
}

} // namespace

std::string print_division(const ptx_statement& division, std::optional<std::uint64_t> divisor) {
  // Such a divisor is the same in every type that it may have been converted from.
  if (!divisor || *divisor < 2 || *divisor > std::uint64_t{std::numeric_limits<std::int32_t>::max()})
    return division.text();
  const std::size_t bits = 8 * size_of_type(division.type());
  const std::string result = division.mnemonic() == "div"
                                 ? fmt::format("mov.b{} {}, weft_quotient", bits, division.operands[0])
                                 : fmt::format("mad.lo.s{} {}, weft_quotient, -{}, weft_dividend", bits,
                                               division.operands[0], *divisor);
  return fmt::format("{{\n.reg .b{0} weft_dividend, weft_part, weft_quotient;\nmov.b{0} weft_dividend, "
                     "{1};\n{2}{3} {4};\n}}\n",
                     bits, division.operands[1],
                     quotient_by(*divisor, division.type().starts_with('s'), bits), division.guard, result);
}

} // namespace weft::detail
