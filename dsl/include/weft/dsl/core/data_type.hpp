#pragma once

#include <weft/dsl/core/numbers.hpp>

#include <cstdint>
#include <type_traits>

// A C++ type as a value, and the operations that the compiler itself knows on such values.
namespace weft::detail {

enum class type_kind : std::uint8_t { object, boolean, signed_integer, unsigned_integer, floating };

/// A size of zero stands for none.
struct data_type {
  type_kind kind = type_kind::object;
  std::uint32_t size = 0;
  std::uint32_t alignment = 1;

  friend bool operator==(const data_type&, const data_type&) = default;
};

/// A type whose operators become IR. Any other type's are functions that nvcc compiles.
template <class T>
concept built_in = (std::is_arithmetic_v<T> || std::is_enum_v<T>) && sizeof(T) <= sizeof(std::uint64_t);

template <class T>
constexpr data_type data_type_of() {
  if constexpr (std::is_enum_v<T>) {
    return data_type_of<std::underlying_type_t<T>>();
  } else {
    constexpr type_kind integer =
        std::is_signed_v<T> ? type_kind::signed_integer : type_kind::unsigned_integer;
    constexpr type_kind number = std::is_floating_point_v<T> ? type_kind::floating : integer;
    constexpr type_kind plain = std::is_same_v<std::remove_cv_t<T>, bool> ? type_kind::boolean : number;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a pointer is data too.
    return {.kind = built_in<T> ? plain : type_kind::object, .size = sizeof(T), .alignment = alignof(T)};
  }
}

/// Each has a result for any operands. Unless a comment says otherwise, the operands and the result have one
/// type, which is `bool` only for the bitwise ones, and else has 32 or 64 bits.
enum class operation : std::uint8_t {
  add,
  subtract,
  multiply,
  /// An integer divided by zero gives any value.
  divide,
  remainder,
  and_bits,
  or_bits,
  xor_bits,
  /// The amount is an `unsigned`.
  shift_left,
  shift_right,
  /// A NaN on either side wins.
  minimum,
  maximum,
  /// These four give a `bool`.
  equal,
  unequal,
  less,
  at_most,
  negate,
  absolute,
  square_root,
  /// `static_cast` between any two built-in types.
  convert,
  /// A `bool`, and the two values of any type to choose from.
  choose,
  /// The part of an object that starts at a constant `unsigned` offset.
  extract,
  /// An object made of its 64-bit operands.
  pack,
};

/// An integer that a function takes as a type which cannot hold every value of it.
struct narrowing {
  integer_type given;
  /// The parameter's type, or none if nothing can be lost.
  integer_type narrower;
  /// If not null, `narrower` is what the most threads of this kernel stand for.
  const void* kernel = nullptr;
};

WEFT_FN constexpr int threads_standing_for(integer_type type) {
  return 32 * (1 + 2 * type.size + (type.is_signed ? 1 : 0));
}

constexpr integer_type type_standing_for(int threads) {
  const int code = threads / 32 - 1;
  return {.size = static_cast<std::uint8_t>(code / 2), .is_signed = code % 2 != 0};
}

} // namespace weft::detail
