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

  /// The segment that holds `element`, found with a probe from each lane at a time.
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

  /// Goes through the segments from `segment` on that end among the `count` elements from `tile` on, one for
  /// each lane at a time, and returns the next. `visit` gets the first of them, and for each lane the place
  /// of its segment's last element among those, or -1.
  template <class Visit>
  WEFT_DETAIL_INLINE index_t for_ends(const warp& lanes, index_t segment, index_t tile, int count,
                                      const Visit& visit) const {
    WEFT_DETAIL_ROLLED
    for (;;) {
      per_lane<int> lasts;
      lanes.each_lane([&](int lane) {
        const index_t stop = segment + lane < size() ? start(segment + lane + 1) : tile;
        lasts[lane] = stop > tile && stop <= tile + count ? static_cast<int>(stop - tile) - 1 : -1;
      });
      visit(segment, lasts);
      const int ended = warp::count(lanes.ballot([&](int lane) { return lasts[lane] >= 0; }));
      segment += ended;
      if (ended < warp_width)
        return segment;
      // Millions of empty segments may follow.
      if (const int last = warp::from_lane(lasts, 0); last == warp::from_lane(lasts, warp_width - 1))
        segment = larger_of(segment, find(lanes, tile + last + 1));
    }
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
  static constexpr int tile_size = items * warp_width;

  functions combine;

  /// There is a warp for each of `carries`. `carried` gets the segment of each, or -1.
  WEFT_DETAIL_INLINE void operator()(received<anywhere<Parameters>>... arguments, index_t position,
                                     index_t extent, index_t chunk, span<const Offset> offsets, span<T> ends,
                                     span<T> carries, span<index_t> carried, const T& identity,
                                     const failure& bad_offsets, const failure_place& misfit) const {
    const segment_table<Offset> table{offsets};
    const index_t threads = static_cast<index_t>(carries.size()) * warp_width;
    bool are_bad = false;
    WEFT_DETAIL_UNROLLED_BY(4)
    for (index_t segment = position; segment < table.size(); segment += threads) {
      const index_t start = table.start(segment);
      const index_t stop = table.start(segment + 1);
      are_bad |= start < 0 || stop < start || extent < stop;
    }
    if (are_bad)
      bad_offsets();

    const warp lanes(position);
    if (lanes.is_idle())
      return;
    const index_t begin = larger_of(lanes.number() * chunk, table.start(0));
    const index_t end =
        smaller_of(smaller_of((lanes.number() + 1) * chunk, extent), table.start(table.size()));
    open_segment<T> open{.number = begin < end ? table.find(lanes, begin) : -1, .total = identity};
    WEFT_DETAIL_ROLLED
    for (index_t tile = begin; tile < end; tile += tile_size) {
      const auto count = static_cast<int>(smaller_of(end - tile, tile_size));
      per_lane<T> parts[items];
      lanes.each_lane([&](int lane) {
        const auto part_at = [&](int item) {
          return combine.part(tile + (lane * items + item), misfit, arguments...);
        };
        // With no test between them, the loads of all items are in flight together.
        if (count == tile_size) {
          WEFT_DETAIL_UNROLLED
          for (int item = 0; item < items; ++item)
            parts[item][lane] = part_at(item);
        } else {
          WEFT_DETAIL_UNROLLED
          for (int item = 0; item < items; ++item)
            parts[item][lane] = lane * items + item < count ? part_at(item) : identity;
        }
      });
      open.total =
          add_up(lanes, parts, find_ends(lanes, table, open.number, tile, count), open.total, identity);
      open.number =
          table.for_ends(lanes, open.number, tile, count, [&](index_t first, const per_lane<int>& lasts) {
            store_ends(lanes, parts, lasts, ends.data() + first);
          });
    }
    lanes.each_lane([&](int lane) {
      if (lane == 0) {
        carries.data()[lanes.number()] = open.total;
        carried.data()[lanes.number()] = open.number;
      }
    });
  }

  /// Each lane has `items` neighbouring elements of a tile. It gets a bit for each that ends a segment.
  static WEFT_DETAIL_INLINE per_lane<unsigned>
  find_ends(const warp& lanes, const segment_table<Offset>& table, index_t segment, index_t tile, int count) {
    per_lane<unsigned> words[items];
    WEFT_DETAIL_UNROLLED
    for (int word = 0; word < items; ++word)
      lanes.each_lane([&](int lane) { words[word][lane] = 0; });
    table.for_ends(lanes, segment, tile, count, [&](index_t /*first*/, const per_lane<int>& lasts) {
      lanes.each_lane([&](int lane) {
        const auto last = static_cast<unsigned>(lasts[lane]);
        WEFT_DETAIL_UNROLLED
        for (unsigned word = 0; word < items; ++word)
          words[word][lane] |= last / warp_width == word ? 1U << last % warp_width : 0U;
      });
    });
    per_lane<unsigned> own;
    WEFT_DETAIL_UNROLLED
    for (int word = 0; word < items; ++word) {
      const unsigned all = warp::joined(words[word]);
      lanes.each_lane([&](int lane) {
        if (word == 0 || lane * items / warp_width == word)
          own[lane] = all >> lane * items % warp_width & ((1U << items) - 1);
      });
    }
    return own;
  }

  /// Makes each part that ends a segment the total of that segment in this chunk, and returns what is left
  /// over. The first that ends in a lane may have begun in lanes below.
  WEFT_DETAIL_INLINE T add_up(const warp& lanes, per_lane<T> (&parts)[items], const per_lane<unsigned>& marks,
                              const T& open, const T& identity) const {
    per_lane<T> rest;
    lanes.each_lane([&](int lane) {
      T total = lane == 0 ? open : identity;
      WEFT_DETAIL_UNROLLED
      for (int item = 0; item < items; ++item) {
        parts[item][lane] = combine(total, parts[item][lane]);
        total = (marks[lane] >> item & 1U) != 0 ? identity : parts[item][lane];
      }
      rest[lane] = total;
    });
    lanes.scan(rest, lanes.ballot([&](int lane) { return marks[lane] != 0; }), combine);
    const per_lane<T> before = lanes.from_below(rest, 1);
    lanes.each_lane([&](int lane) {
      WEFT_DETAIL_UNROLLED
      for (int item = 0; item < items; ++item)
        if (lane != 0 && (marks[lane] & ((2U << item) - 1)) == 1U << item)
          parts[item][lane] = combine(before[lane], parts[item][lane]);
    });
    return warp::from_lane(rest, warp_width - 1);
  }

  static WEFT_DETAIL_INLINE void store_ends(const warp& lanes, const per_lane<T> (&parts)[items],
                                            const per_lane<int>& lasts, T* ends) {
    lanes.each_lane([&](int lane) {
      const auto last = static_cast<unsigned>(lasts[lane]);
      const auto holder = static_cast<int>(last / items % warp_width);
      T total = warp::from_lane(parts[0], holder);
      WEFT_DETAIL_UNROLLED
      for (unsigned item = 1; item < items; ++item)
        if (const T other = warp::from_lane(parts[item], holder); last % items == item)
          total = other;
      if (lasts[lane] >= 0)
        ends[lane] = total;
    });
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
