#pragma once

#include <weft/algorithms/detail/typed_function.hpp>
#include <weft/dsl/function/stage.hpp>
#include <weft/dsl/function/warp.hpp>

// A scan that can be part of a generated kernel. Each warp scans a chunk into scratch. Then it puts the
// totals of the chunks before its own in front of each result. So the target may overlap the source in any
// way.
namespace weft::detail {

/// The first `count` of `parts` in order, of which there is at least one.
template <class T, class Combine>
WEFT_DETAIL_INLINE T combine_in_warp(const warp& lanes, const T* parts, index_t count,
                                     const Combine& combine) {
  const index_t share = (count + warp_width - 1) / warp_width;
  per_lane<T> totals;
  lanes.each_lane([&](int lane) {
    const index_t first = smaller_of(lane * share, count - 1);
    totals[lane] = combine_all(combine, parts[first], parts, first + 1, smaller_of(first + share, count));
  });
  const auto used = static_cast<int>((count + share - 1) / share);
  lanes.scan(totals, warp::lanes_from(used), combine);
  return warp::from_lane(totals, used - 1);
}

/// `Initial` is the type of the initial value, if the scan has one.
template <class Stage, class Source, class T, class... Initial>
using scan_operation =
    stage_call<Stage, whole_array<const Source>, whole_array<T>, scalar_input<Initial>..., failure_input,
               position_input, scalar_input<index_t>, whole_array<T>, whole_array<T>>;

template <class Source, class T, class Combine, class... Initial>
struct scan_within_chunks {
  using operation = scan_operation<scan_within_chunks, Source, T, Initial...>;
  static constexpr bool runs_on_cpu = weft::runs_on_cpu<Combine>;
  static constexpr int items = lane_items<T>;

  typed_function<T, T, Combine> combine;

  WEFT_DETAIL_INLINE void operator()(span<const Source> source, span<T> /*target*/,
                                     const Initial&... /*initial*/, const failure& fails, index_t position,
                                     index_t chunk, span<T> staged, span<T> totals) const {
    const warp lanes(position);
    const index_t begin = lanes.number() * chunk;
    const index_t end = smaller_of(begin + chunk, static_cast<index_t>(source.size()));
    if (lanes.is_idle() || begin >= end)
      return;
    T carry = converted(source.data()[begin], fails);
    WEFT_DETAIL_ROLLED
    for (index_t tile = begin; tile < end; tile += index_t{items} * warp_width) {
      per_lane<room_for<T, items>> own;
      per_lane<T> last;
      lanes.each_lane([&](int lane) {
        const index_t first = tile + index_t{lane} * items;
        T* const terms = own[lane].values;
        WEFT_DETAIL_UNROLLED
        for (int item = 0; item < items; ++item)
          terms[item] = converted(source.data()[smaller_of(first + item, end - 1)], fails);
        if (lane == 0 && tile > begin)
          terms[0] = combine(carry, terms[0]);
        WEFT_DETAIL_UNROLLED
        for (int item = 1; item < items; ++item)
          terms[item] = first + item < end ? combine(terms[item - 1], terms[item]) : terms[item - 1];
        last[lane] = terms[items - 1];
      });
      const auto used = static_cast<int>(smaller_of((end - tile + items - 1) / items, warp_width));
      lanes.scan(last, warp::lanes_from(used), combine);
      const per_lane<T> before = lanes.from_below(last, 1);
      lanes.each_lane([&](int lane) {
        WEFT_DETAIL_UNROLLED
        for (int item = 0; item < items; ++item)
          if (const index_t index = tile + index_t{lane} * items + item; index < end)
            staged.data()[index] =
                lane == 0 ? own[lane].values[item] : combine(before[lane], own[lane].values[item]);
      });
      carry = warp::from_lane(last, used - 1);
    }
    lanes.each_lane([&](int lane) {
      if (lane == 0)
        totals.data()[lanes.number()] = carry;
    });
  }

  static WEFT_DETAIL_INLINE T converted(const Source& element, [[maybe_unused]] const failure& fails) {
    if constexpr (may_not_fit<Source, T>) {
      if (!integer_type_of<T>().holds(as_integer(element)))
        fails();
    }
    return static_cast<T>(element);
  }
};

template <class Source, class T, class Combine, class... Initial>
struct scan_across_chunks {
  using operation = scan_operation<scan_across_chunks, Source, T, Initial...>;
  static constexpr bool runs_on_cpu = weft::runs_on_cpu<Combine>;
  static constexpr bool is_exclusive = sizeof...(Initial) != 0;

  typed_function<T, T, Combine> combine;

  WEFT_DETAIL_INLINE void operator()(span<const Source> source, span<T> target, const Initial&... initial,
                                     const failure& fails, index_t position, index_t chunk, span<T> staged,
                                     span<T> totals) const {
    if (source.size() != target.size()) {
      fails();
      return;
    }
    const warp lanes(position);
    const index_t begin = lanes.number() * chunk;
    const index_t end = smaller_of(begin + chunk, static_cast<index_t>(source.size()));
    if (lanes.is_idle() || begin >= end)
      return;
    const bool is_first = lanes.number() == 0;
    T prefix = is_first ? staged.data()[0] : combine_in_warp(lanes, totals.data(), lanes.number(), combine);
    if constexpr (is_exclusive)
      prefix = is_first ? T(initial...) : combine(initial..., prefix);
    lanes.each_lane([&](int lane) {
      WEFT_DETAIL_UNROLLED_BY(4)
      for (index_t index = begin + lane; index < end; index += warp_width) {
        if constexpr (is_exclusive)
          target.data()[index] = index == begin ? prefix : combine(prefix, staged.data()[index - 1]);
        else
          target.data()[index] = is_first ? staged.data()[index] : combine(prefix, staged.data()[index]);
      }
    });
  }
};

} // namespace weft::detail
