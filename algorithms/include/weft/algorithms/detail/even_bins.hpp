#pragma once

#include <weft/algorithms/detail/algorithm_step.hpp>
#include <weft/dsl/core/errors.hpp>
#include <weft/dsl/core/numbers.hpp>

#include <cmath>
#include <cstdint>
#include <type_traits>

namespace weft::detail {

inline constexpr index_t no_bin = -1;

/// The type that holds a histogram's bound of type `T` exactly.
template <class T>
using bound_type =
    std::conditional_t<std::is_integral_v<T>,
                       std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>, double>;

/// Equal bins between the operands 2 and 3. Integer samples between whole bounds are placed exactly, and all
/// others in `double`.
template <class Lower, class Upper>
class even_bins {
public:
  static constexpr bool runs_on_cpu = true;

  explicit even_bins(const native_call& call) : lower_(call.operands[2]), upper_(call.operands[3]) {}

  static void check(const native_call& call) {
    if (call.operands[2].known == nullptr || call.operands[3].known == nullptr)
      return;
    // A long double holds every 64-bit integer.
    const auto width = static_cast<double>(static_cast<long double>(call.operands[3].as<Upper>()) -
                                           static_cast<long double>(call.operands[2].as<Lower>()));
    if (!std::isfinite(width) || width <= 0)
      throw usage_error("its range is empty or has no end; give finite bounds, the lower one first");
  }

  template <class Sample>
  WEFT_DETAIL_INLINE index_t operator()(const Sample& sample, index_t bins) const {
    const Lower lower = lower_.get();
    const Upper upper = upper_.get();
    if (bins == 0)
      return no_bin;
    if constexpr (std::is_integral_v<Sample>) {
      if (is_whole(lower) && is_whole(upper))
        return exact_bin(sample - static_cast<wide>(lower),
                         static_cast<wide>(upper) - static_cast<wide>(lower), bins);
    }
    const auto number = static_cast<double>(comparable(sample));
    const auto start = static_cast<double>(lower);
    const auto end = static_cast<double>(upper);
    const bool inside = number >= start && number < end;
    return inside ? rounded_bin(number - start, end - start, bins) : no_bin;
  }

private:
  using wide = __int128_t;

  template <class Bound>
  static WEFT_DETAIL_INLINE bool is_whole([[maybe_unused]] Bound bound) {
    if constexpr (std::is_integral_v<Bound>)
      return true;
    else
      return std::fabs(bound) <= 0x1p64 && std::trunc(bound) == bound;
  }

  /// Dividing last keeps round edges exact. Rounding can still reach the end of the range.
  static WEFT_DETAIL_INLINE index_t rounded_bin(double offset, double width, index_t bins) {
    const double place = offset * static_cast<double>(bins) / width;
    return place < static_cast<double>(bins) ? static_cast<index_t>(place) : bins - 1;
  }

  /// Corrects the rounded bin, since a GPU takes very long to divide 128 bits.
  static WEFT_DETAIL_INLINE index_t exact_bin(wide offset, wide width, index_t bins) {
    if (offset < 0 || offset >= width)
      return no_bin;
    index_t bin = rounded_bin(static_cast<double>(offset), static_cast<double>(width), bins);
    wide rest = offset * bins - bin * width;
    for (; rest < 0; rest += width)
      --bin;
    for (; rest >= width; rest -= width)
      ++bin;
    return bin;
  }

  device_operand<Lower> lower_;
  device_operand<Upper> upper_;
};

} // namespace weft::detail
