#pragma once

#include <weft/dsl/core/numbers.hpp>

#include <cuda/std/__functional/operations.h>

#include <bit>
#include <cstdint>
#include <cstring>
#include <functional>
#include <limits>
#include <type_traits>

namespace weft::detail {

template <class T, class... Candidates>
inline constexpr bool is_one_of = (std::is_same_v<T, Candidates> || ...);

template <class T>
using bits_of = std::conditional_t<sizeof(T) == 2, std::uint16_t,
                                   std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;

/// `<` or `>`. It compares floating-point numbers by their bits, as a radix sort does. So NaNs have a place,
/// and no flag of the compiler's makes tiny numbers equal.
template <bool Descending>
struct standard_order {
  static constexpr bool runs_on_cpu = true;

  template <class T>
  WEFT_DETAIL_INLINE bool operator()(const T& left, const T& right) const {
    if constexpr (floating<T> && sizeof(T) <= sizeof(std::uint64_t))
      return (*this)(rank(left), rank(right));
    else if constexpr (Descending)
      return left > right;
    else
      return left < right;
  }

  /// A number that goes before no other.
  template <class T>
  static T last() {
    if constexpr (floating<T>)
      return std::bit_cast<T>(std::numeric_limits<bits_of<T>>::max() >> (Descending ? 0 : 1));
    else
      return Descending ? std::numeric_limits<T>::lowest() : std::numeric_limits<T>::max();
  }

private:
  template <class T>
  static WEFT_DETAIL_INLINE bits_of<T> rank(const T& number) {
    bits_of<T> bits = 0;
    std::memcpy(&bits, &number, sizeof bits);
    constexpr bits_of<T> sign = bits_of<T>{1} << (8 * sizeof bits - 1);
    // Minus zero has only its sign set, and so gets the rank of zero.
    return static_cast<bits_of<T>>(bits > sign ? ~bits : bits | sign);
  }
};

/// `compare`, or a `standard_order` where it is a standard function object, which device code cannot call.
template <class Key, class Compare>
auto recognise_order(const Compare& compare) {
  if constexpr (is_one_of<Compare, std::less<Key>, std::less<>, std::ranges::less, cuda::std::less<Key>,
                          cuda::std::less<>>)
    return standard_order<false>{};
  else if constexpr (is_one_of<Compare, std::greater<Key>, std::greater<>, std::ranges::greater,
                               cuda::std::greater<Key>, cuda::std::greater<>>)
    return standard_order<true>{};
  else
    return compare;
}

} // namespace weft::detail
