#pragma once

#include <weft/dsl/core/config.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>

// Their headers are slow to compile, and only programs that use these types need them.
struct __half;        // NOLINT(bugprone-reserved-identifier, readability-identifier-naming)
struct __nv_bfloat16; // NOLINT(bugprone-reserved-identifier, readability-identifier-naming)

// What kind of number a type holds, and comparisons that go by value.
namespace weft::detail {

template <class T>
concept short_float = std::same_as<T, __half> || std::same_as<T, __nv_bfloat16>;

template <class T>
concept floating = std::floating_point<T> || short_float<T>;

template <class T>
concept whole_number = std::integral<T> && !std::same_as<T, bool>;

/// A 16-bit float as a `float`, since a program may have turned its operators off. Any other value as it is.
template <class T>
WEFT_DETAIL_INLINE decltype(auto) comparable(const T& number) {
  if constexpr (std::same_as<T, __half>)
    return __half2float(number);
  else if constexpr (std::same_as<T, __nv_bfloat16>)
    return __bfloat162float(number);
  else
    return number;
}

template <class T>
WEFT_DETAIL_INLINE bool is_nan([[maybe_unused]] const T& number) {
  if constexpr (floating<T>)
    return comparable(number) != comparable(number); // NOLINT(misc-redundant-expression): true of a NaN.
  else
    return false;
}

template <class T>
WEFT_DETAIL_INLINE constexpr bool is_negative([[maybe_unused]] T number) {
  if constexpr (std::is_signed_v<T>)
    return number < 0;
  else
    return false;
}

/// Unlike `std::max`, this keeps a NaN from either side, which makes it commutative.
template <bool Larger>
struct keep_extreme {
  static constexpr bool runs_on_cpu = true;

  template <class T>
  WEFT_DETAIL_INLINE T operator()(const T& left, const T& right) const {
    const bool beats = Larger ? comparable(left) < comparable(right) : comparable(right) < comparable(left);
    return beats || is_nan(right) ? right : left;
  }
};

/// An integer type as a value. A size of zero stands for none.
struct integer_type {
  std::uint8_t size = 0;
  bool is_signed = false;

  WEFT_FN constexpr std::uint64_t highest() const {
    return ~std::uint64_t{0} >> (64 - 8 * size + (is_signed ? 1 : 0));
  }

  WEFT_FN constexpr std::int64_t lowest() const {
    return is_signed ? -static_cast<std::int64_t>(highest()) - 1 : 0;
  }

  template <std::integral T>
  WEFT_FN constexpr bool holds(T number) const {
    return is_negative(number) ? static_cast<std::int64_t>(number) >= lowest()
                               : static_cast<std::uint64_t>(number) <= highest();
  }
};

/// That of an integer, or of the integer that an enum converts to.
template <class T>
WEFT_FN constexpr integer_type integer_type_of() {
  if constexpr (std::is_enum_v<T>)
    return integer_type_of<std::underlying_type_t<T>>();
  else if constexpr (whole_number<T> && sizeof(T) <= sizeof(std::uint64_t))
    return {.size = sizeof(T), .is_signed = std::is_signed_v<T>};
  else
    return {};
}

template <class T>
concept integer_like = integer_type_of<T>().size != 0;

/// The number that an integer or an enum stands for.
template <integer_like T>
WEFT_DETAIL_INLINE constexpr auto as_integer(T number) {
  return static_cast<std::conditional_t<integer_type_of<T>().is_signed, std::int64_t, std::uint64_t>>(number);
}

} // namespace weft::detail
