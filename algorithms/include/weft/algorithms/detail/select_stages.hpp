#pragma once

#include <weft/algorithms/detail/scan_stages.hpp>

// A selection that can be part of a generated kernel. Each warp packs what it keeps of a chunk into scratch,
// and then copies that to its place. So the target may overlap the source.
namespace weft::detail {

template <class Stage, class T, class Count>
using select_operation =
    stage_call<Stage, whole_array<const T>, whole_array<T>, scalar_reference<Count>, failure_input,
               position_input, scalar_input<index_t>, whole_array<T>, whole_array<index_t>>;

template <class T, class Count, class Keep>
struct select_within_chunks {
  using operation = select_operation<select_within_chunks, T, Count>;
  static constexpr bool runs_on_cpu = weft::runs_on_cpu<Keep>;
  static constexpr int items = lane_items<T>;

  typed_function<bool, T, Keep> keep;

  WEFT_DETAIL_INLINE void operator()(span<const T> source, span<T> /*target*/, Count& /*count*/,
                                     const failure& /*overflow*/, index_t position, index_t chunk,
                                     span<T> staged, span<index_t> counts) const {
    const warp lanes(position);
    if (lanes.is_idle())
      return;
    const index_t begin = lanes.number() * chunk;
    const index_t end = smaller_of(begin + chunk, static_cast<index_t>(source.size()));
    index_t next = begin;
    WEFT_DETAIL_ROLLED
    for (index_t tile = begin; tile < end; tile += index_t{items} * warp_width) {
      const auto index_of = [&](int item, int lane) { return tile + index_t{item} * warp_width + lane; };
      per_lane<room_for<T, items>> own;
      lanes.each_lane([&](int lane) {
        WEFT_DETAIL_UNROLLED
        for (int item = 0; item < items; ++item)
          own[lane].values[item] = source.data()[smaller_of(index_of(item, lane), end - 1)];
      });
      WEFT_DETAIL_UNROLLED
      for (int item = 0; item < items; ++item) {
        const unsigned kept = lanes.ballot(
            [&](int lane) { return index_of(item, lane) < end && keep(own[lane].values[item]); });
        lanes.each_lane([&](int lane) {
          if ((kept >> lane & 1) != 0)
            staged.data()[next + warp::count(kept & ~warp::lanes_from(lane))] = own[lane].values[item];
        });
        next += warp::count(kept);
      }
    }
    lanes.each_lane([&](int lane) {
      if (lane == 0)
        counts.data()[lanes.number()] = next - begin;
    });
  }
};

template <class T, class Count>
struct select_across_chunks {
  using operation = select_operation<select_across_chunks, T, Count>;
  static constexpr bool runs_on_cpu = true;

  WEFT_DETAIL_INLINE void operator()(span<const T> /*source*/, span<T> target, Count& count,
                                     const failure& overflow, index_t position, index_t chunk, span<T> staged,
                                     span<index_t> counts) const {
    const warp lanes(position);
    if (lanes.is_idle())
      return;
    const index_t end = combine_in_warp(lanes, counts.data(), lanes.number() + 1, cuda::std::plus<index_t>{});
    const index_t begin = end - counts.data()[lanes.number()];
    const index_t stored = smaller_of(end, static_cast<index_t>(target.size()));
    const T* const kept =
        staged.data() + smaller_of(lanes.number() * chunk, static_cast<index_t>(staged.size()));
    lanes.each_lane([&](int lane) {
      for (index_t index = begin + lane; index < stored; index += warp_width)
        target.data()[index] = kept[index - begin];
      if (lane != 0 || lanes.number() + 1 != static_cast<index_t>(counts.size()))
        return;
      count = static_cast<Count>(stored);
      if (stored < end)
        overflow();
    });
  }
};

} // namespace weft::detail
