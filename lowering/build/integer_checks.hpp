#pragma once

#include "lowering/build/value_builder.hpp"

// Integers that have to stay within a range.
namespace weft::detail {

constexpr integer_type integer_type_of(data_type type) {
  return {.size = static_cast<std::uint8_t>(type.size), .is_signed = type.kind == type_kind::signed_integer};
}

/// Whether the `index_t` is negative or above `limit`.
expr is_past(const expr& index, const expr& limit);

/// Whether one of the counts is negative, or their product could pass the range of an `index_t`.
expr are_bad_extents(const std::vector<expr>& counts);

/// Has the device check that the integer fits `target`, unless that is none.
void check_fits(const expr& checked, integer_type target, const insertion& at);

/// The same for an argument of a step. It refuses a constant that does not fit.
void check_scalar(const value_builder& values, const expr& checked, const narrowing& narrows,
                  const insertion& at);

/// The same for positions below `count`, which is at `most`.
void check_positions(const value_builder& values, const expr& count, index_t most, const narrowing& narrows,
                     const insertion& at);

std::string describe_wide_positions(index_t count, std::uint64_t highest);

} // namespace weft::detail
