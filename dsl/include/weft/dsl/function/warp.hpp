#pragma once

#include <weft/dsl/function/own_kernel.hpp>

#include <cstdint>

// Code for a whole warp that both devices run. On the CPU one call goes through all lanes, so the results
// have the same bits, and the tests there cover all but the shuffles themselves.
namespace weft::detail {

/// A `T` for each lane.
template <class T>
class per_lane {
public:
  WEFT_DETAIL_INLINE T& operator[](int lane) { return held_.values[lane % lanes]; }
  WEFT_DETAIL_INLINE const T& operator[](int lane) const { return held_.values[lane % lanes]; }

private:
#ifdef __CUDA_ARCH__
  static constexpr int lanes = 1;
#else
  static constexpr int lanes = warp_width;
#endif
  room_for<T, lanes> held_;
};

/// The calls for 32 neighbouring positions of a step whose extent is a multiple of that.
class warp {
public:
  WEFT_DETAIL_INLINE explicit warp(index_t position)
      : number_(position / warp_width), lane_(static_cast<int>(position % warp_width)) {}

  WEFT_DETAIL_INLINE index_t number() const { return number_; }

  /// Whether this call has to return at once, since another does its work.
  WEFT_DETAIL_INLINE bool is_idle() const {
#ifdef __CUDA_ARCH__
    return false;
#else
    return lane_ != 0;
#endif
  }

  template <class Visit>
  WEFT_DETAIL_INLINE void each_lane(const Visit& visit) const {
#ifdef __CUDA_ARCH__
    visit(own_lane());
#else
    for (int lane = 0; lane < warp_width; ++lane)
      visit(lane);
#endif
  }

  /// A bit for each lane that `holds`.
  template <class Test>
  WEFT_DETAIL_INLINE unsigned ballot(const Test& holds) const {
#ifdef __CUDA_ARCH__
    return __ballot_sync(~0U, holds(own_lane()));
#else
    unsigned bits = 0;
    each_lane([&](int lane) { bits |= (holds(lane) ? 1U : 0U) << lane; });
    return bits;
#endif
  }

  /// The bits that any lane has.
  static WEFT_DETAIL_INLINE unsigned joined(const per_lane<unsigned>& bits) {
    unsigned all = bits[0];
#if __CUDA_ARCH__ >= 800
    all = __reduce_or_sync(~0U, all);
#elif defined(__CUDA_ARCH__)
    WEFT_DETAIL_UNROLLED
    for (int distance = 1; distance < warp_width; distance *= 2)
      all |= __shfl_xor_sync(~0U, all, distance);
#else
    for (int lane = 1; lane < warp_width; ++lane)
      all |= bits[lane];
#endif
    return all;
  }

  template <class T>
  static WEFT_DETAIL_INLINE T from_lane(const per_lane<T>& values, int lane) {
#ifdef __CUDA_ARCH__
    in_pieces<T> moved;
    ::new (static_cast<void*>(&moved.value)) T(values[0]);
    WEFT_DETAIL_UNROLLED
    for (auto& piece : moved.pieces)
      piece = __shfl_sync(~0U, piece, lane);
    return moved.value;
#else
    return values[lane];
#endif
  }

  /// The first `distance` lanes keep their own.
  template <class T>
  WEFT_DETAIL_INLINE per_lane<T> from_below(const per_lane<T>& values, int distance) const {
    per_lane<T> moved;
    each_lane([&](int lane) { moved[lane] = from_lane(values, lane < distance ? lane : lane - distance); });
    return moved;
  }

  /// Combines each value with those of the lanes below it, down to the nearest that has a bit in `heads`.
  template <class T, class Combine>
  WEFT_DETAIL_INLINE void scan(per_lane<T>& values, unsigned heads, const Combine& combine) const {
    WEFT_DETAIL_UNROLLED
    for (int distance = 1; distance < warp_width; distance *= 2) {
      const per_lane<T> below = from_below(values, distance);
      each_lane([&](int lane) {
        if (lane >= distance && (heads >> (lane - distance + 1) & ((1U << distance) - 1)) == 0)
          values[lane] = static_cast<T>(combine(below[lane], static_cast<const T&>(values[lane])));
      });
    }
  }

  /// Gives the first lane the total of all.
  template <class T, class Combine>
  WEFT_DETAIL_INLINE void fold(per_lane<T>& values, const Combine& combine) const {
    WEFT_DETAIL_UNROLLED
    for (int distance = warp_width / 2; distance > 0; distance /= 2) {
      per_lane<T> above;
      each_lane([&](int lane) { above[lane] = from_lane(values, lane ^ distance); });
      each_lane([&](int lane) {
        values[lane] =
            static_cast<T>(combine(static_cast<const T&>(values[lane]), static_cast<const T&>(above[lane])));
      });
    }
  }

  /// The bits of the lanes from `first` on.
  static WEFT_DETAIL_INLINE unsigned lanes_from(int first) { return first < warp_width ? ~0U << first : 0U; }

  static WEFT_DETAIL_INLINE int count(unsigned lanes) {
#ifdef __CUDA_ARCH__
    return __popc(lanes);
#else
    return __builtin_popcount(lanes);
#endif
  }

private:
#ifdef __CUDA_ARCH__
  /// If nvcc sees that a test of the lane never changes, it copies the loop around, and the lanes then meet
  /// at different shuffles, which is very slow.
  __device__ __forceinline__ int own_lane() const {
    int lane = lane_;
    asm volatile("" : "+r"(lane));
    return lane;
  }
#endif

  index_t number_;
  int lane_;
};

/// The neighbouring elements that a lane takes at a time, so that their loads are in flight together.
template <class T>
inline constexpr int lane_items = sizeof(T) <= 16 ? chunk_granule / warp_width : 1;

WEFT_DETAIL_INLINE index_t smaller_of(index_t left, index_t right) { return left < right ? left : right; }
WEFT_DETAIL_INLINE index_t larger_of(index_t left, index_t right) { return left < right ? right : left; }

} // namespace weft::detail
