#pragma once

#include <weft/dsl/function/stage.hpp>
#include <weft/dsl/function/warp.hpp>

// A reduction by segment. Each warp takes an equal chunk of the elements, whatever segments they are in. It
// leaves the *end* of each segment that ends there, and a *carry* for the one that goes on. A segment's total
// is then its carries and its end. No order depends on timing or on the team.
namespace weft::detail {

/// Any offsets at all are safe to search.
template <class Offset>
struct segment_table {
  span<const Offset> offsets;

  WEFT_DETAIL_INLINE index_t size() const { return static_cast<index_t>(offsets.size()) - 1; }
  WEFT_DETAIL_INLINE index_t start(index_t segment) const {
    return static_cast<index_t>(offsets.data()[segment]);
  }

  WEFT_DETAIL_INLINE bool starts_by(index_t segment, index_t element) const {
    return segment < size() && start(segment) <= element;
  }

  /// The segment that holds `element`, which is `from` or tends to follow soon after.
  WEFT_DETAIL_INLINE index_t find(index_t element, index_t from) const {
    index_t step = 1;
    WEFT_DETAIL_ROLLED
    for (; starts_by(from + step, element); step *= 2)
      from += step;
    WEFT_DETAIL_ROLLED
    for (step /= 2; step > 0; step /= 2)
      from += starts_by(from + step, element) ? step : 0;
    return from;
  }

  /// The same among all segments, with a probe from each lane at a time.
  WEFT_DETAIL_INLINE index_t find(const warp& lanes, index_t element) const {
    index_t from = 0;
    for (index_t left = size(); left > 1;) {
      const index_t step = (left + warp_width - 1) / warp_width;
      const int probes = warp::count(
          lanes.ballot([&](int lane) { return lane * step < left && start(from + lane * step) <= element; }));
      const index_t passed = step * larger_of(probes - 1, 0);
      from += passed;
      left = smaller_of(step, left - passed);
    }
    return from;
  }
};

/// What a warp has of the segment that it is in.
template <class T>
struct open_segment {
  index_t number;
  T total;
};

template <class Offset, class T, class Combine, class Function, class... Parameters>
struct segment_pieces {
  using functions = reduction_functions<T, Combine, Function, Parameters...>;
  using operation =
      stage_call<segment_pieces, anywhere<Parameters>..., position_input, scalar_input<index_t>,
                 scalar_input<index_t>, whole_array<const Offset>, whole_array<T>, whole_array<T>,
                 whole_array<index_t>, scalar_input<T>, failure_input, misfit_input>;
  static constexpr bool runs_on_cpu = functions::runs_on_cpu;
  static constexpr int items = lane_items<T>;

  functions combine;

  /// There is a warp for each of `carries`. `carried` gets the segment of each, or -1.
  WEFT_DETAIL_INLINE void operator()(received<anywhere<Parameters>>... arguments, index_t position,
                                     index_t extent, index_t chunk, span<const Offset> offsets, span<T> ends,
                                     span<T> carries, span<index_t> carried, const T& identity,
                                     const failure& bad_offsets, const failure_place& misfit) const {
    const segment_table<Offset> table{offsets};
    const index_t threads = static_cast<index_t>(carries.size()) * warp_width;
    WEFT_DETAIL_ROLLED
    for (index_t segment = position; segment < table.size(); segment += threads)
      if (const index_t start = table.start(segment), stop = table.start(segment + 1);
          start < 0 || stop < start || extent < stop)
        bad_offsets();

    const warp lanes(position);
    if (lanes.is_idle())
      return;
    const index_t begin = larger_of(lanes.number() * chunk, table.start(0));
    const index_t end =
        smaller_of(smaller_of((lanes.number() + 1) * chunk, extent), table.start(table.size()));
    open_segment<T> open{.number = begin < end ? table.find(lanes, begin) : -1, .total = identity};
    WEFT_DETAIL_ROLLED
    for (index_t tile = begin; tile < end; tile += index_t{items} * warp_width)
      open = add_tile(lanes, table, tile, end, open, ends.data(), identity,
                      [&](index_t element) { return combine.part(element, misfit, arguments...); });
    lanes.each_lane([&](int lane) {
      if (lane == 0) {
        carries.data()[lanes.number()] = open.total;
        carried.data()[lanes.number()] = open.number;
      }
    });
  }

  /// Each lane adds up its neighbouring elements. The first segment that ends among them may have begun in
  /// lanes below.
  template <class Part>
  WEFT_DETAIL_INLINE open_segment<T> add_tile(const warp& lanes, const segment_table<Offset>& table,
                                              index_t tile, index_t end, const open_segment<T>& open, T* ends,
                                              const T& identity, const Part& part_at) const {
    per_lane<open_segment<T>> ended;
    per_lane<index_t> segments;
    per_lane<T> rest;
    lanes.each_lane([&](int lane) {
      const index_t first = tile + index_t{lane} * items;
      room_for<T, items> parts;
      WEFT_DETAIL_UNROLLED
      for (int item = 0; item < items; ++item)
        parts.values[item] = first + item < end ? part_at(first + item) : identity;
      index_t segment = open.number;
      index_t stop = first;
      T total = lane == 0 ? open.total : identity;
      ended[lane] = {.number = -1, .total = identity};
      WEFT_DETAIL_UNROLLED
      for (int item = 0; item < items; ++item) {
        const index_t element = first + item;
        if (element >= end)
          continue;
        if (element >= stop) {
          segment = table.find(element, segment);
          stop = table.start(segment + 1);
        }
        total = combine(total, parts.values[item]);
        if (element + 1 < stop)
          continue;
        if (ended[lane].number < 0)
          ended[lane] = {.number = segment, .total = total};
        else
          ends[segment] = total;
        total = identity;
      }
      segments[lane] = segment;
      rest[lane] = total;
    });
    lanes.scan(rest, lanes.ballot([&](int lane) { return ended[lane].number >= 0; }), combine);
    const per_lane<T> before = lanes.from_below(rest, 1);
    lanes.each_lane([&](int lane) {
      if (const open_segment<T>& own = ended[lane]; own.number >= 0)
        ends[own.number] = lane == 0 ? own.total : combine(before[lane], own.total);
    });
    const auto last = static_cast<int>(smaller_of((end - 1 - tile) / items, warp_width - 1));
    return {.number = warp::from_lane(segments, last), .total = warp::from_lane(rest, last)};
  }
};

/// Combines each run of carries that are all of one segment, so that no thread of the last stage has many.
template <class T, class Combine>
struct segment_runs {
  using functions = reduction_functions<T, Combine, pass_through>;
  using operation = stage_call<segment_runs, element_output<T>, position_input, whole_array<const T>,
                               whole_array<const index_t>>;
  static constexpr bool runs_on_cpu = functions::runs_on_cpu;

  functions combine;

  WEFT_DETAIL_INLINE void operator()(T& result, index_t run, span<const T> carries,
                                     span<const index_t> carried) const {
    const index_t first = run * chunks_in_run;
    if (const index_t segment = carried.data()[first];
        segment >= 0 && segment == carried.data()[first + chunks_in_run - 1])
      result = combine_all(combine, carries.data()[first], carries.data(), first + 1, first + chunks_in_run);
  }
};

template <class Offset, class T, class Combine>
struct segment_totals {
  using functions = reduction_functions<T, Combine, pass_through>;
  using operation = stage_call<segment_totals, element_output<T>, position_input, scalar_input<index_t>,
                               whole_array<const Offset>, whole_array<const T>, whole_array<const T>,
                               whole_array<const T>, scalar_input<T>>;
  static constexpr bool runs_on_cpu = functions::runs_on_cpu;

  functions combine;

  WEFT_DETAIL_INLINE void operator()(T& result, index_t segment, index_t chunk, span<const Offset> offsets,
                                     span<const T> ends, span<const T> carries, span<const T> runs,
                                     const T& identity) const {
    const segment_table<Offset> table{offsets};
    const index_t start = table.start(segment);
    const index_t stop = table.start(segment + 1);
    const T end = stop > start ? ends.data()[segment] : identity;
    index_t first = start / chunk;
    if (stop <= (first + 1) * chunk) {
      result = end;
      return;
    }
    const index_t last = (stop - 1) / chunk;
    T total = identity;
    if (const index_t run = (first + chunks_in_run - 1) / chunks_in_run; run < last / chunks_in_run) {
      total = combine_all(combine, total, carries.data(), first, run * chunks_in_run);
      total = combine_all(combine, total, runs.data(), run, last / chunks_in_run);
      first = last / chunks_in_run * chunks_in_run;
    }
    result = combine(combine_all(combine, total, carries.data(), first, last), end);
  }
};

} // namespace weft::detail
