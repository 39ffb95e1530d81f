#pragma once

#include <weft/dsl/detail/operations.hpp>
#include <weft/lowering/detail/binding.hpp>
#include <weft/lowering/detail/frame.hpp>
#include <weft/lowering/detail/pairwise.hpp>
#include <weft/lowering/detail/tiling.hpp>

#include <cub/warp/warp_reduce.cuh>

#include <utility>

// The code of each operation. The CPU runs the same source, as a block of one thread.
namespace weft::detail {

/// Combines the values of a warp's threads. The first of them gets the result.
template <class T, class Combine>
WEFT_DETAIL_INLINE T warp_total(const T& part, [[maybe_unused]] const Combine& combine) {
#ifdef __CUDA_ARCH__
  // A full warp reduces by shuffles, which leaves this storage empty.
  typename cub::WarpReduce<T>::TempStorage unused;
  return cub::WarpReduce<T>(unused).Reduce(part, combine);
#else
  return part;
#endif
}

/// Calls a function over tiles, and hands each call to a `Sink`.
template <class Function, class... Parameters>
struct tile_walker {
  template <class Sink>
  static WEFT_DETAIL_INLINE void walk(const site& call, const tile_cursor& tiles, Sink& sink) {
    if constexpr (fits<Function, Parameters...>)
      bind(call, tiles, sink, std::index_sequence_for<Parameters...>{});
  }

  template <class Sink, std::size_t... Index>
  static WEFT_DETAIL_INLINE void bind(const site& call, const tile_cursor& tiles, Sink& sink,
                                      std::index_sequence<Index...> /*all*/) {
    cover(call.read<Function>(0), tiles, sink, binding<Parameters>(call, Index + 1)...);
  }

  template <class Sink>
  static WEFT_DETAIL_INLINE void cover(const Function& function, tile_cursor tiles, Sink& sink,
                                       const binding<Parameters>&... bound) {
    WEFT_DETAIL_ROLLED
    for (;; tiles.advance()) {
      cover_tile(function, tiles, sink, bound...);
      if (!tiles.sole || tiles.last())
        return;
    }
  }

  template <class Sink>
  static WEFT_DETAIL_INLINE void cover_tile(const Function& function, const tile_cursor& tiles, Sink& sink,
                                            const binding<Parameters>&... bound) {
    const int size = tiles.size();
#ifdef __CUDA_ARCH__
    if constexpr (all_pack<Parameters...>) {
      if (size == wide_depth * tiles.threads) {
        constexpr int count = (int{is_element<Parameters>} + ...) == 1 ? wide_depth : wide_depth / 2;
        WEFT_DETAIL_ROLLED
        for (int offset = 4 * tiles.rank; offset < size; offset += count * tiles.threads)
          take(function, sink, batch<count, 4>{tiles.base + offset, 4 * tiles.threads}, bound...);
        return;
      }
    }
    if constexpr ((batches<Parameters> && ...)) {
      if (tiles.depth == batch_depth && tiles.rank + (batch_depth - 1) * tiles.threads < size) {
        take(function, sink, batch<batch_depth, 1>{tiles.base + tiles.rank, tiles.threads}, bound...);
        return;
      }
    }
    const int step = tiles.threads;
#else
    const int step = 1;
#endif
    WEFT_DETAIL_ROLLED
    for (int offset = tiles.rank; offset < size; offset += step)
      take(function, sink, batch<1, 1>{.start = tiles.base + offset, .step = 0}, bound...);
  }

  template <class Sink, int Count, int Width>
  static WEFT_DETAIL_INLINE void take(const Function& function, Sink& sink,
                                      [[maybe_unused]] const batch<Count, Width>& elements,
                                      const binding<Parameters>&... bound) {
    visit<Count>(function, sink, staged<Parameters, Count, Width>(bound, elements)...);
  }

  template <int Count, class Sink, class... Staged>
  static WEFT_DETAIL_INLINE void visit(const Function& function, Sink& sink, Staged&&... arguments) {
    WEFT_DETAIL_UNROLLED
    for (int k = 0; k < Count; ++k)
      sink(function, arguments.get(k)...);
    (arguments.finish(), ...);
  }
};

/// `call` runs on one thread, `sweep` on a block and `combine` on a thread or a warp. An operation has those
/// it needs.
template <class Operation>
struct runner;

template <class Code>
struct runner<evaluation<Code>> {
  static WEFT_DETAIL_INLINE void call(const site& here) {
    const typename Code::type result = Code::evaluate(here, 1);
    if (!Code::may_fail || !here.failed())
      here.cell<typename Code::type>(0) = result;
  }
};

template <class Function, class... Parameters>
struct runner<single_call<Function, Parameters...>> {
  static WEFT_DETAIL_INLINE void call(const site& here) {
    if constexpr (fits<Function, Parameters...>) {
      if (here.header().leader)
        invoke(here, std::index_sequence_for<Parameters...>{});
    }
  }

  template <std::size_t... Index>
  static WEFT_DETAIL_INLINE void invoke(const site& here, std::index_sequence<Index...> /*all*/) {
    for_effect{}(here.read<Function>(0), binding<Parameters>(here, Index + 1).at(0)...);
  }
};

template <class Function, class... Parameters>
struct runner<element_call<Function, Parameters...>> {
  static WEFT_DETAIL_INLINE void sweep(const site& here, const tile_cursor& tiles) {
    for_effect sink;
    tile_walker<Function, Parameters...>::walk(here, tiles, sink);
  }
};

#ifdef __CUDA_ARCH__
template <class T, class Combine>
class thread_total {
public:
  __device__ __forceinline__ thread_total(const Combine& combine, const T& first)
      : combine_(combine), total_(first) {}
  __device__ __forceinline__ void add(const T& part) { total_ = static_cast<T>(combine_(total_, part)); }
  __device__ __forceinline__ T total() const { return total_; }

private:
  const Combine& combine_;
  T total_;
};
#else
template <class T, class Combine>
using thread_total = pairwise_total<T, Combine>;
#endif

template <class T, class Combine>
struct combine_results {
  const site& here;
  thread_total<T, Combine> results;

  template <class Function, class... Arguments>
  WEFT_DETAIL_INLINE void operator()(const Function& function, Arguments&&... arguments) {
    using result = std::remove_cvref_t<decltype(function(static_cast<Arguments&&>(arguments)...))>;
    static_assert(takes<Combine, const T&, const T&>,
                  "weft: a reduction's op must be const and combine two values of its target's type");
    static_assert(std::is_constructible_v<T, result>,
                  "weft: a reduction's function must return a value that converts to its target's type");
    static_assert(keeps_values<Combine, false, const T&, const T&>);
    check_keeps_fraction<result, T>();
    check_keeps_fraction<std::remove_cvref_t<decltype(std::declval<const Combine&>()(
                             std::declval<const T&>(), std::declval<const T&>()))>,
                         T>();
    const result& part = function(static_cast<Arguments&&>(arguments)...);
    if constexpr (may_not_fit<result, T>) {
      const shared_site any_thread{here};
      detail::check_fit(any_thread, part, integer_type_of<T>());
    }
    results.add(static_cast<T>(part));
  }
};

/// Lowering adds two operands: room for each warp's total, and for each thread's between tiles.
template <class T, class Combine, class Function, class... Parameters>
struct runner<reduction<T, Combine, Function, Parameters...>> {
  static WEFT_DETAIL_INLINE void sweep(const site& here, const tile_cursor& tiles) {
    constexpr int extra = sizeof...(Parameters) + 1;
    const auto& combine = here.read<Combine>(extra);
    T* const running = &here.cell<T>(extra + 3) + tiles.rank;
    const bool goes_on = !tiles.sole && !tiles.last();
#ifdef __CUDA_ARCH__
    combine_results<T, Combine> sink{here, { combine, tiles.first ? here.read<T>(extra + 1) : *running }};
    tile_walker<Function, Parameters...>::walk(here, tiles, sink);
    if (goes_on) {
      *running = sink.results.total();
      return;
    }
    const T total = warp_total(sink.results.total(), combine);
#else
    // The only thread has the room of the whole block, and keeps the runs of its tiles there.
    combine_results<T, Combine> sink{here, {combine, here.read<T>(extra + 1)}};
    tile_walker<Function, Parameters...>::walk(here, tiles, sink);
    const auto earlier_tiles = static_cast<std::uint64_t>(tiles.base / tiles.stride);
    if (goes_on) {
      add_to_runs(running, earlier_tiles, sink.results.total(), combine);
      return;
    }
    const T total = total_of_runs(running, earlier_tiles, sink.results.total(), combine);
#endif
    const auto rank = static_cast<unsigned>(tiles.rank);
    if (rank % warp_width == 0)
      (&here.cell<T>(extra + 2))[rank / warp_width] = total;
  }

  /// On one thread, or with `Lanes` of 32 on a warp.
  template <int Lanes = 1>
  static WEFT_DETAIL_INLINE void combine(const site& here, const combination& work) {
    const auto both = [&](const T& left, const T& right) {
      return static_cast<T>(here.read<Combine>(0)(left, right));
    };
    const T identity = here.read<T>(1);
    T total = identity;
    WEFT_DETAIL_ROLLED
    for (int first = work.lane; first < work.count; first += 8 * Lanes) {
      const auto part = [&](int k) {
        return first + k * Lanes < work.count ? static_cast<const T*>(work.parts)[first + k * Lanes]
                                              : identity;
      };
      const auto four = [&](int k) {
        return both(both(part(k), part(k + 1)), both(part(k + 2), part(k + 3)));
      };
      total = both(total, both(four(0), four(4)));
    }
    if constexpr (Lanes > 1)
      total = warp_total(total, here.read<Combine>(0));
    if (work.lane == 0)
      *static_cast<T*>(work.result) = total;
  }
};

template <class Operation>
concept has_call = requires(const site& here) { runner<Operation>::call(here); };
template <class Operation>
concept has_sweep =
    requires(const site& here, const tile_cursor& tiles) { runner<Operation>::sweep(here, tiles); };
template <class Operation>
concept has_combine =
    requires(const site& here, const combination& work) { runner<Operation>::combine(here, work); };

} // namespace weft::detail
