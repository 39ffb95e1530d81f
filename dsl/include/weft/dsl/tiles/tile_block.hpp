#pragma once

#include <weft/dsl/scalar/scalar.hpp>
#include <weft/dsl/tiles/block_reduce.hpp>
#include <weft/dsl/tiles/tile_grid.hpp>

#include <cstdint>
#include <source_location>
#include <type_traits>
#include <utility>
#include <vector>

/// Before a loop: `#pragma unroll` on the GPU, and nothing on the CPU, whose compiler would warn of it.
#define WEFT_UNROLL WEFT_DETAIL_UNROLLED

namespace weft {

/// The elements of a tile along each of one to three axes. Neighbours along the last are adjacent in memory.
template <int... Size>
struct tile_shape {
  static constexpr int rank = sizeof...(Size);
  static constexpr int elements = (1 * ... * Size);
  static_assert(rank >= 1 && rank <= 3 && ((Size > 0) && ...),
                "weft: a tile_shape has one, two or three sizes, all positive");

  static WEFT_DETAIL_INLINE constexpr int size(int axis) {
    constexpr int sizes[] = {Size...};
    return sizes[axis];
  }
};

/// One thread of a block. It converts to its number, from 0; a warp is 32 consecutive ones.
class tile_thread {
public:
  WEFT_DETAIL_INLINE explicit tile_thread(int number) : number_(number) {}
  WEFT_DETAIL_INLINE operator int() const { return number_; }

private:
  int number_;
};

/// One element of a tile.
template <int Rank>
struct tile_element {
  /// Its coordinates in the tile.
  int local[Rank];
  /// Its coordinates in the whole extent.
  index_t global[Rank];
  /// Its index in a row-major array of the whole extent.
  index_t position;
  /// The thread that visits it.
  tile_thread thread;
};

/// A `T` for each thread of a `Block`, which starts as zero and lasts from phase to phase. On the GPU it is
/// an ordinary local variable, so a thread reaches only its own.
template <class T, class Block>
class per_thread {
public:
  WEFT_DETAIL_INLINE T& operator[](tile_thread owner) { return values_[held == 1 ? 0 : owner]; }
  WEFT_DETAIL_INLINE const T& operator[](tile_thread owner) const { return values_[held == 1 ? 0 : owner]; }

private:
#ifdef __CUDA_ARCH__
  static constexpr int held = 1;
#else
  static constexpr int held = Block::threads;
#endif
  T values_[held]{};
};

namespace detail {

/// Keeps a `std::vector` from packing `bool`.
template <class T>
struct boxed {
  T value;
};

/// The extents that a step's tiles cover. `OnDevice` if any is a device scalar.
template <class Block, bool OnDevice>
struct tile_cover {
  value_ptr extents;
  std::source_location location;
};

template <class Block, class... Extent>
auto cover_with(std::source_location location, const Extent&... extents) {
  static_assert(sizeof...(Extent) == Block::rank,
                "weft: over(...) needs one extent for each size in the block's tile_shape");
  static_assert((integer_scalar<Extent> && ...),
                "weft: an extent must be an integer scalar; convert it with cast<index_t>(...)");
  if constexpr ((device_scalar<Extent> || ...)) {
    return tile_cover<Block, true>{
        derived(value_kind::extents, data_type_of<axes<Block::rank>>(), {value_as<index_t>(extents)...}),
        location};
  } else {
    const axes<Block::rank> known{{static_cast<index_t>(extents)...}};
    return tile_cover<Block, false>{constant(known), location};
  }
}

template <class Shape, int... Axis>
tile_shape<Shape::size(Shape::rank - 1 - Axis)...> reverse_axes(std::integer_sequence<int, Axis...>);

template <class Shape>
using reversed = decltype(reverse_axes<Shape>(std::make_integer_sequence<int, Shape::rank>{}));

} // namespace detail

/// A block of `Threads` threads at work on one tile: what the function of `tiles` receives first. The
/// compiler keeps registers few enough for `ResidentBlocks` of them to share a multiprocessor; 0 leaves that
/// to it.
template <class Shape, int Threads = (Shape::elements < 256 ? Shape::elements : 256), int ResidentBlocks = 0>
class tile_block {
  static_assert(Threads >= 1 && Threads <= 1024, "weft: a tile_block has from 1 to 1,024 threads");
  static_assert(ResidentBlocks >= 0, "weft: a tile_block's resident blocks cannot be negative");

public:
  static constexpr int rank = Shape::rank;
  static constexpr int threads = Threads;
  static constexpr int resident_blocks = ResidentBlocks;
  using shape = Shape;
  using element = tile_element<rank>;

  /// The first argument of `tiles`: the elements to cover along each axis, as host or device scalars.
  template <scalar_like Count>
  static auto over(const Count& count, std::source_location location = std::source_location::current()) {
    return detail::cover_with<tile_block>(location, count);
  }
  template <scalar_like Rows, scalar_like Columns>
  static auto over(const Rows& rows, const Columns& columns,
                   std::source_location location = std::source_location::current()) {
    return detail::cover_with<tile_block>(location, rows, columns);
  }
  template <scalar_like Layers, scalar_like Rows, scalar_like Columns>
  static auto over(const Layers& layers, const Rows& rows, const Columns& columns,
                   std::source_location location = std::source_location::current()) {
    return detail::cover_with<tile_block>(location, layers, rows, columns);
  }

  WEFT_DETAIL_INLINE tile_block(const detail::axes<rank>& extents, const detail::axes<rank>& indices,
                                std::uint64_t* random, const detail::tile_team& team = {})
      : extents_(extents), indices_(indices), random_(random), team_(team) {}

  /// What `over` was given.
  WEFT_DETAIL_INLINE index_t extent(int axis = 0) const { return extents_.along[axis]; }
  /// The tile's number, from 0.
  WEFT_DETAIL_INLINE index_t index(int axis = 0) const { return indices_.along[axis]; }
  /// The coordinate of the tile's first element.
  WEFT_DETAIL_INLINE index_t origin(int axis = 0) const { return index(axis) * Shape::size(axis); }
  /// The tile's elements that lie inside the extent: at least one, and all of them but at a ragged edge.
  WEFT_DETAIL_INLINE int size(int axis = 0) const {
    const index_t left = extent(axis) - origin(axis);
    return left < Shape::size(axis) ? static_cast<int>(left) : Shape::size(axis);
  }
  /// Whether the whole tile lies inside the extent.
  WEFT_DETAIL_INLINE bool is_full() const {
    bool full = true;
    for (int axis = 0; axis < rank; ++axis)
      full &= size(axis) == Shape::size(axis);
    return full;
  }

  /// The same threads and tile with the axes reversed, so that `each_element` walks down the columns.
  WEFT_DETAIL_INLINE tile_block<detail::reversed<Shape>, Threads, ResidentBlocks> transposed() const {
    detail::axes<rank> extents{};
    detail::axes<rank> indices{};
    for (int axis = 0; axis < rank; ++axis) {
      extents.along[axis] = extent(rank - 1 - axis);
      indices.along[axis] = index(rank - 1 - axis);
    }
    return {extents, indices, random_, team_};
  }

  /// A phase: every thread calls `work(tile_thread)`. A barrier follows, so later phases see all that it
  /// did. Phases do not nest.
  template <class Work>
  WEFT_DETAIL_INLINE void each_thread(const Work& work) const {
#ifdef __CUDA_ARCH__
    work(tile_thread(team_.own_thread<Threads>()));
    team_.sync<Threads>();
#else
    detail::visit_order order(Threads, *random_);
    for (int turn = 0; turn < Threads; ++turn)
      work(tile_thread(static_cast<int>(order.next())));
#endif
  }

  /// A phase that calls `work(element)` for each element of the tile that lies inside the extent. Thread `t`
  /// takes elements `t`, `t + threads` and so on, in row-major order.
  template <class Work>
  WEFT_DETAIL_INLINE void each_element(const Work& work) const {
    each_thread([&](tile_thread thread) { visit_own(thread, work); });
  }

  /// Between phases: a copy of something that a phase wrote. Read directly, it could be overwritten by
  /// threads that are already in the next phase.
  template <class T>
  WEFT_DETAIL_INLINE T broadcast(const T& source) const {
    const T seen = source;
#ifdef __CUDA_ARCH__
    team_.sync<Threads>();
#endif
    return seen;
  }

  /// A phase that combines terms with `combine`, which is associative and commutative, and gives the total.
  /// `terms` is a function of an `element` or of a `tile_thread`, or a `per_thread`.
  template <class Combine, class T, class Terms>
  WEFT_DETAIL_INLINE T reduce(const Combine& combine, const T& identity, const Terms& terms) const {
    static_assert(detail::storable<T>,
                  "weft: a tile's total must be trivially copyable, and aligned to at most 16 bytes");
    detail::check_keeps_fraction<term_of<Terms>, T>();
    const auto part_of = [&](tile_thread thread) {
      T part = identity;
      if constexpr (std::is_invocable_v<const Terms&, element>)
        visit_own(thread, [&](element at) { part = combine(part, terms(at)); });
      else
        part = combine(part, term(terms, thread));
      return part;
    };
#ifdef __CUDA_ARCH__
    return detail::reduce_block<Threads>(team_, part_of(tile_thread(team_.own_thread<Threads>())), combine);
#else
    std::vector<detail::boxed<T>> parts(Threads, {identity});
    each_thread([&](tile_thread thread) { parts[thread].value = part_of(thread); });
    return detail::reduce_block<Threads>(parts.data(),
                                         [&](const auto& left, const auto& right) {
                                           return detail::boxed<T>{
                                               static_cast<T>(combine(left.value, right.value))};
                                         })
        .value;
#endif
  }

  /// The same for a sum. It has the type that adding two terms gives, so a sum of `bool` counts.
  template <class Terms>
  WEFT_DETAIL_INLINE auto sum(const Terms& terms) const {
    using total = decltype(std::declval<term_of<Terms>>() + std::declval<term_of<Terms>>());
    return reduce([](const total& left, const total& right) { return left + right; }, total{}, terms);
  }

private:
  /// An inspection looks at the code of the step's own kernel.
  WEFT_DETAIL_INLINE friend tile_block as_inspected(const tile_block& tile) {
    return {tile.extents_, tile.indices_, nullptr};
  }

  template <class T, class Block>
  static WEFT_DETAIL_INLINE T term(const per_thread<T, Block>& terms, tile_thread thread) {
    return terms[thread];
  }
  template <class Terms, class At>
    requires std::is_invocable_v<const Terms&, At>
  static WEFT_DETAIL_INLINE auto term(const Terms& terms, At at) {
    return terms(at);
  }

  template <class Terms>
  using term_of = decltype(term(
      std::declval<const Terms&>(),
      std::declval<std::conditional_t<std::is_invocable_v<const Terms&, element>, element, tile_thread>>()));

  template <class Work>
  WEFT_DETAIL_INLINE void visit_own(tile_thread thread, const Work& work) const {
    // With no tests between them, all of a thread's loads are in flight together.
    if (is_full())
      visit_elements<true>(thread, work);
    else
      visit_elements<false>(thread, work);
  }

  /// Whether a thread's elements lie at the same distances from its first as every other thread's do.
  static WEFT_DETAIL_INLINE constexpr bool moves_in_step() {
    int run = 1;
    for (int axis = rank - 1; axis > 0; --axis) {
      run *= Shape::size(axis);
      if (run % Threads != 0 && Threads % run != 0)
        return false;
    }
    return true;
  }

  template <bool Full, class Work>
  WEFT_DETAIL_INLINE void visit_elements(tile_thread thread, const Work& work) const {
    constexpr int turns = (Shape::elements + Threads - 1) / Threads;
    element corner{.local = {}, .global = {}, .position = 0, .thread = thread};
    for (int axis = 0; axis < rank; ++axis) {
      corner.global[axis] = origin(axis);
      corner.position = corner.position * extent(axis) + origin(axis);
    }
    const element first = moved(corner, thread);
#ifdef __CUDA_ARCH__
#pragma unroll(Full&& turns <= 32 ? turns : 4)
#endif
    for (int turn = 0; turn < turns; ++turn) {
      // The compiler does not find the first form by itself, and would multiply in 64 bits for each element.
      const element found =
          moves_in_step() ? moved(first, turn * Threads) : moved(corner, turn * Threads + thread);
      bool inside = Shape::elements % Threads == 0 || turn * Threads + thread < Shape::elements;
      for (int axis = 0; axis < rank; ++axis)
        inside &= Full || found.local[axis] < size(axis);
      if (inside)
        work(found);
    }
  }

  /// `start`, moved by the coordinates of the tile's element `number`.
  WEFT_DETAIL_INLINE element moved(element start, unsigned number) const {
    index_t pitch = 1;
    for (int axis = rank - 1; axis >= 0; --axis) {
      const auto distance = static_cast<int>(axis > 0 ? number % Shape::size(axis) : number);
      number /= Shape::size(axis);
      start.local[axis] += distance;
      start.global[axis] += distance;
      start.position += distance * pitch;
      pitch *= extent(axis);
    }
    return start;
  }

  detail::axes<rank> extents_;
  detail::axes<rank> indices_;
  /// On the CPU, what the threads' order is drawn from.
  std::uint64_t* random_;
  detail::tile_team team_;
};

} // namespace weft
