#include "lowering/integer_checks.hpp"

#include <cstring>

namespace weft::detail {
namespace {

void check_literal(const ir& program, const value& number, integer_type given, integer_type target,
                   statement_id user) {
  const int unused = 64 - 8 * given.size;
  std::uint64_t bits = 0;
  std::memcpy(&bits, number.bytes.get(), given.size);
  const index_t extended = static_cast<index_t>(bits << unused) >> unused;
  if (given.is_signed ? !target.holds(extended) : !target.holds(bits))
    refuse(program, user,
           "for a parameter of its function, " +
               describe_misfit(given.is_signed ? static_cast<std::uint64_t>(extended) : bits, given.is_signed,
                               target.highest()));
}

} // namespace

action range_check(statement_id owner, argument checked, integer_type given, index_t lowest,
                   std::uint64_t highest, fault reason) {
  action made = builtin(opcode::check_integer, owner,
                        {std::move(checked), number(64 - 8 * given.size), number(given.is_signed ? 1 : 0),
                         literal(lowest), literal(highest), number(static_cast<std::size_t>(reason))});
  made.can_stop = true;
  return made;
}

void check_scalar(const ir& program, value_lowering& values, const argument& checked,
                  const narrowing& narrows, const insertion& at) {
  const integer_type target = values.narrower_type(narrows);
  if (target.size == 0)
    return;
  if (checked.constant)
    check_literal(program, *checked.constant, narrows.given, target, at.statement);
  else
    at.add(range_check(at.statement, checked, narrows.given, target.lowest(), target.highest(),
                       fault::integer_range));
}

void check_positions(const ir& program, value_lowering& values, const argument& count, index_t most,
                     const narrowing& narrows, const insertion& at) {
  const integer_type target = values.narrower_type(narrows);
  if (count.constant)
    most = std::min(most, constant_index(count));
  if (target.size == 0 || most <= 0 || target.holds(most - 1))
    return;
  if (count.constant)
    refuse(program, at.statement, describe_wide_positions(most, target.highest()));
  at.add(range_check(at.statement, count, narrows.given, narrows.given.lowest(), target.highest() + 1,
                     fault::position_range));
}

std::string describe_wide_positions(index_t count, std::uint64_t highest) {
  return "its positions reach " + std::to_string(count - 1) +
         ", and its function takes them as a type that ends at " + std::to_string(highest) +
         "; take them as index_t";
}

} // namespace weft::detail
