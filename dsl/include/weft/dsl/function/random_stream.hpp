#pragma once

#include <weft/dsl/core/numbers.hpp>
#include <weft/dsl/function/parameters.hpp>
#include <weft/dsl/function/philox.hpp>

#include <cmath>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace weft {
namespace detail {

template <class T>
concept drawn_real = std::same_as<T, float> || std::same_as<T, double>;

struct draws_input;

} // namespace detail

/// What a function receives for `draws(source)`: the random numbers of one element in one step. A copy would
/// repeat them, so helpers take it by reference.
class random_stream {
public:
  random_stream(random_stream&&) = default;
  random_stream& operator=(random_stream&&) = delete;
  ~random_stream() = default;

  /// Any value of an unsigned type of 32 or 64 bits.
  template <std::unsigned_integral T = std::uint32_t>
    requires(sizeof(T) == 4 || sizeof(T) == 8)
  WEFT_DETAIL_INLINE T bits() {
    T drawn = next_word();
    if constexpr (sizeof(T) == 8)
      drawn |= T{next_word()} << 32U;
    return drawn;
  }

  /// From 0 to just below 1.
  template <detail::drawn_real T>
  WEFT_DETAIL_INLINE T uniform() {
    if constexpr (std::same_as<T, float>)
      return static_cast<float>(bits() >> 8U) * 0x1p-24F;
    else
      return static_cast<double>(bits<std::uint64_t>() >> 11U) * 0x1p-53;
  }

  /// From `low` to `high`, which only rounding reaches.
  template <detail::drawn_real T>
  WEFT_DETAIL_INLINE T uniform(T low, T high) {
    // Left to itself, one device would fuse the product with the sum and the other would not.
    return std::fma(high - low, uniform<T>(), low);
  }

  /// With mean 0 and variance 1, by the method of Box and Muller.
  template <detail::drawn_real T>
  WEFT_DETAIL_INLINE T normal() {
    spare<T>& second = spare_for<T>();
    second.is_left = !second.is_left;
    if (!second.is_left)
      return second.value;
    const T radius = std::sqrt(-2 * std::log(1 - uniform<T>()));
    const T half_turns = 2 * uniform<T>();
#ifdef __CUDA_ARCH__
    T cosine;
    sincospi(half_turns, &second.value, &cosine);
#else
    const double angle =
        3.14159265358979323846 * half_turns; // NOLINT(modernize-use-std-numbers): it saves a header.
    const auto cosine = static_cast<T>(std::cos(angle));
    second.value = static_cast<T>(std::sin(angle));
#endif
    second.value *= radius;
    return radius * cosine;
  }

  /// From `low` to `high`, both included, and each as likely as any other. It gives `low` if `high` is below
  /// that.
  template <detail::whole_number T>
  WEFT_DETAIL_INLINE T integer(T low, T high) {
    using word = std::conditional_t<sizeof(T) <= 4, std::uint32_t, std::uint64_t>;
    const word last = high < low ? 0 : static_cast<word>(high) - static_cast<word>(low);
    return static_cast<T>(static_cast<word>(low) + (last == ~word{0} ? bits<word>() : below<word>(last + 1)));
  }

private:
  friend struct detail::draws_input;

  template <class T>
  struct spare {
    T value = 0;
    bool is_left = false;
  };

  /// The counter has room for half of the element's index, and the other half changes the key.
  WEFT_DETAIL_INLINE random_stream(std::uint64_t seed, std::uint64_t step, std::uint64_t element)
      : key_(seed + (element >> 32U) * 0x9E3779B97F4A7C15),
        counter_{{0, static_cast<std::uint32_t>(element), static_cast<std::uint32_t>(step),
                  static_cast<std::uint32_t>(step >> 32U)}} {}

  /// The words move up, since an index would take them out of registers.
  WEFT_DETAIL_INLINE std::uint32_t next_word() {
    if (words_left_ == 0) {
      block_ = detail::philox(counter_, key_);
      ++counter_.words[0];
      words_left_ = 4;
    }
    --words_left_;
    const std::uint32_t word = block_.words[0];
    block_ = {{block_.words[1], block_.words[2], block_.words[3], 0}};
    return word;
  }

  /// The top of a product, with the few draws left out that would favour some results.
  template <class Word>
  WEFT_DETAIL_INLINE Word below(Word count) {
    using wide = std::conditional_t<sizeof(Word) == 4, std::uint64_t, __uint128_t>;
    for (;;) {
      const wide product = wide{bits<Word>()} * count;
      if (const auto rest = static_cast<Word>(product); rest >= count || rest >= (0 - count) % count)
        return static_cast<Word>(product >> (8 * sizeof(Word)));
    }
  }

  template <class T>
  WEFT_DETAIL_INLINE spare<T>& spare_for() {
    if constexpr (std::same_as<T, float>)
      return spare_float_;
    else
      return spare_double_;
  }

  std::uint64_t key_;
  detail::philox_block counter_;
  detail::philox_block block_{};
  int words_left_ = 0;
  spare<float> spare_float_;
  spare<double> spare_double_;
};

namespace detail {

struct draws_input {
  using parts = parameter_list<scalar_input<std::uint64_t>, scalar_input<std::uint64_t>, position_input>;
  using assembled = random_stream;

  static WEFT_DETAIL_INLINE random_stream assemble(std::uint64_t seed, std::uint64_t step, index_t position) {
    return {seed, step, static_cast<std::uint64_t>(position)};
  }
};

} // namespace detail
} // namespace weft
