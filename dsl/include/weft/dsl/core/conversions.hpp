#pragma once

#include <weft/dsl/core/numbers.hpp>

#include <concepts>
#include <cstdint>
#include <string>
#include <type_traits>

// No value changes on its way to an integer unless the user wrote a cast. A fraction is a compile error, and
// an integer is checked wherever its type allows one that does not fit.
namespace weft::detail {

/// Such as a reference to an element of a `thrust::device_vector<double>`.
template <class T>
concept stands_for_floating = std::is_class_v<T> && requires(const T& object) { double{object}; } &&
                              !requires(const T& object) { std::int64_t{object}; };

template <class From, class To>
concept cuts_fraction = std::integral<To> && (floating<From> || stands_for_floating<From>);

template <class From, class To>
concept may_not_fit = integer_like<From> && integer_like<To> && whole_number<To> &&
                      (integer_type_of<From>().highest() > integer_type_of<To>().highest() ||
                       integer_type_of<From>().lowest() < integer_type_of<To>().lowest());

template <class From, class To>
WEFT_FN constexpr void check_keeps_fraction() {
  static_assert(!cuts_fraction<From, To>,
                "weft: a floating-point value would be cut to an integer; give the target a floating-point "
                "type, or write the conversion out with cast<T>(...) or static_cast<T>(...)");
}

/// The cause and the remedy, for the integer with these `bits` and a target with this `highest` value.
std::string describe_misfit(std::uint64_t bits, bool is_signed, std::uint64_t highest);

[[noreturn]] void refuse_misfit(std::uint64_t bits, bool is_signed, std::uint64_t highest);

/// A value of the host's as a `T`. Throws `usage_error` for an integer that does not fit.
template <class T, class From>
T without_loss(const From& source) {
  check_keeps_fraction<From, T>();
  if constexpr (may_not_fit<From, T>) {
    if (!integer_type_of<T>().holds(as_integer(source)))
      refuse_misfit(static_cast<std::uint64_t>(source), integer_type_of<From>().is_signed,
                    integer_type_of<T>().highest());
  }
  return static_cast<T>(source);
}

template <std::integral T>
class lossless_integer {
public:
  lossless_integer() = default;

  template <class From>
    requires std::is_convertible_v<const From&, T>
  lossless_integer(const From& source) : number_(without_loss<T>(source)) {}

  operator const T&() const { return number_; }

private:
  T number_{};
};

template <class T>
struct lossless_parameter {
  using type = T;
};

template <std::integral T>
struct lossless_parameter<T> {
  using type = lossless_integer<T>;
};

/// The type of a parameter that takes a `T`, in braces too, `without_loss`.
template <class T>
using lossless = typename lossless_parameter<T>::type;

} // namespace weft::detail
