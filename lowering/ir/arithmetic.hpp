#pragma once

#include <weft/dsl/core/data_type.hpp>

#include <cstdint>
#include <string_view>

// What each `operation` gives, as a GPU works it out. A number is its bits, and those above its size are
// zero.
namespace weft::detail {

inline constexpr data_type bool_type = data_type_of<bool>();
inline constexpr data_type unsigned_type = data_type_of<unsigned>();
inline constexpr data_type index_type = data_type_of<index_t>();
/// Also the type of an address.
inline constexpr data_type word_type = data_type_of<std::uint64_t>();

constexpr bool is_integer(data_type type) {
  return type.kind == type_kind::signed_integer || type.kind == type_kind::unsigned_integer;
}

constexpr index_t divide_up(index_t count, index_t part) {
  return count / part + (count % part != 0 ? 1 : 0);
}

/// An integer's value, if it is signed, and else its bits.
std::int64_t extended(std::uint64_t bits, data_type type);

/// Any but `choose`, `extract` and `pack`. `given` is the type of the first operand.
std::uint64_t apply(operation code, data_type result, data_type given, std::uint64_t left,
                    std::uint64_t right);

std::string_view name_of(operation code);

} // namespace weft::detail
