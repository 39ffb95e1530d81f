#pragma once

#include <weft/dsl/core/conversions.hpp>
#include <weft/dsl/syntax/function_type.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>

namespace weft {

/// What a function receives for `adds(b)`. It is valid during that call only.
template <class T>
class keyed_sums {
  static_assert(
      std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8),
      "weft: adds takes an array of float, double, or integers of 32 or 64 bits; for other types use "
      "updates(...) and atomics");

public:
  WEFT_DETAIL_INLINE explicit keyed_sums(const detail::sums_place& place) : place_(place) {}

  /// Adds `amount` to element `key`. A key outside the array ends the run with `device_error` after this
  /// step.
  template <detail::integer_like Key, class Amount>
  WEFT_DETAIL_INLINE void add(Key key, const Amount& amount) const {
    detail::check_keeps_fraction<Amount, T>();
    static_assert(
        !std::integral<T> || sizeof(Amount) <= sizeof(T),
        "weft: the sums cannot hold every value of this amount; add to an array of index_t, or write a cast");
    const auto index = static_cast<std::uint64_t>(detail::as_integer(key));
    if (index < static_cast<std::uint64_t>(place_.size))
      add_at(static_cast<T*>(place_.data) + index, static_cast<T>(detail::comparable(amount)));
    else
      *place_.outside.stamp = place_.outside.launch;
  }

  WEFT_DETAIL_INLINE index_t size() const { return place_.size; }

private:
#ifdef __CUDA_ARCH__
  static __device__ __forceinline__ void add_in_shared(unsigned sum, T amount) {
    if constexpr (std::integral<T> && sizeof(T) == 4)
      asm volatile("red.shared.add.u32 [%0], %1;" ::"r"(sum), "r"(amount));
    else if constexpr (std::integral<T>)
      asm volatile("red.shared.add.u64 [%0], %1;" ::"r"(sum), "l"(amount));
    else if constexpr (sizeof(T) == 4)
      asm volatile("red.shared.add.f32 [%0], %1;" ::"r"(sum), "f"(amount));
    else if constexpr (__CUDA_ARCH__ >= 600)
      asm volatile("red.shared.add.f64 [%0], %1;" ::"r"(sum), "d"(amount));
  }
#endif

  /// Integers wrap on both devices.
  static WEFT_DETAIL_INLINE void add_at(T* sum, T amount) {
    using bits = std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>;
#ifdef __CUDA_ARCH__
    // An atomic on a generic address reaches shared memory only at its second try.
    if (__isShared(sum) && (sizeof(T) == 4 || __CUDA_ARCH__ >= 600)) {
      add_in_shared(static_cast<unsigned>(__cvta_generic_to_shared(sum)), amount);
    } else if constexpr (std::integral<T>) {
      atomicAdd(reinterpret_cast<bits*>(sum), static_cast<bits>(amount));
    } else if constexpr (sizeof(T) == 4 || __CUDA_ARCH__ >= 600) {
      atomicAdd(sum, amount);
    } else {
      // nvcc 12 compiles for sm_52 unless it is told otherwise.
      bits* const word = reinterpret_cast<bits*>(sum);
      bits seen = *word;
      for (bits expected = ~seen; seen != expected;) {
        expected = seen;
        seen = atomicCAS(word, expected, __double_as_longlong(__longlong_as_double(expected) + amount));
      }
    }
#else
    using term = std::conditional_t<std::integral<T>, bits, T>;
    *sum = static_cast<T>(static_cast<term>(*sum) + static_cast<term>(amount));
#endif
  }

  detail::sums_place place_;
};

} // namespace weft
