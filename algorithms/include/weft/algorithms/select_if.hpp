#pragma once

#include <weft/algorithms/detail/array_operand.hpp>
#include <weft/algorithms/detail/cub_warnings.hpp>
#include <weft/algorithms/detail/select_stages.hpp>
#include <weft/algorithms/detail/typed_function.hpp>
#include <weft/dsl/core/errors.hpp>

WEFT_DETAIL_BEGIN_CUB
#include <cub/device/device_select.cuh>
WEFT_DETAIL_END_CUB

#include <algorithm>
#include <concepts>
#include <functional>
#include <iterator>
#include <source_location>
#include <string>
#include <utility>
#include <vector>

namespace weft {
namespace detail {

/// The CUB of CUDA 12.8 counts a selection's elements in an `int`, so a longer array is taken in pieces.
inline constexpr index_t selection_piece = index_t{1} << 30;

/// What CUB kept of `candidates`. Each piece's elements start where the piece does.
template <class T, class Count>
struct selection {
  const T* candidates;
  T* kept;
  Count* counts;
  index_t pieces;
};

/// The padding of an empty array is no element, so the user's predicate is not asked about it.
template <class T, class Keep>
struct keep_elements {
  array_operand<const T> source;
  typed_function<bool, T, Keep> keep;

  WEFT_DETAIL_INLINE bool operator()(const T& candidate) const {
    return source.size() > 0 && keep(candidate);
  }
};

/// Joins the pieces in `target`. Padding is kept whole or not at all, and comes last.
template <class T, class Count, class Keep>
__global__ void join_selection(selection<T, Count> made, array_operand<const T> source,
                               array_operand<T> target, array_operand<Count> count, failure_flag overflow,
                               keep_elements<T, Keep> keep) {
  index_t total = 0;
  for (index_t piece = 0; piece < made.pieces; ++piece)
    total += made.counts[piece];
  const index_t padding = source.capacity() - source.size();
  if (padding > 0 && keep(made.candidates[source.size()]))
    total -= padding;
  const index_t stored = total < target.size() ? total : target.size();
  if (first_index() == 0) {
    *count.data() = static_cast<Count>(stored);
    if (stored < total)
      overflow.raise();
  }

  T* const to = target.data();
  index_t start = 0;
  for (index_t piece = 0; piece < made.pieces; ++piece) {
    const auto length = static_cast<index_t>(made.counts[piece]);
    for (index_t i = first_index(); i < length && start + i < stored; i += index_stride())
      to[start + i] = made.kept[piece * selection_piece + i];
    start += length;
  }
}

/// Operands: the source, the target, the count and the predicate.
template <class T, class Count, class Keep>
class select_step final : public algorithm_step {
public:
  select_step() : algorithm_step("select_if", runs_on_cpu<Keep>, true) {}

  void run_on_host([[maybe_unused]] const native_call& call) const override {
    if constexpr (runs_on_cpu<Keep>) {
      const array_operand<const T> source(call.operands[0]);
      const array_operand<T> target(call.operands[1]);
      std::vector<T> kept;
      std::copy_if(source.begin(), source.end(), std::back_inserter(kept),
                   std::cref(call.operands[3].as<Keep>()));
      const index_t stored = std::min<index_t>(std::ssize(kept), target.size());
      std::copy_n(kept.begin(), stored, target.begin());
      *array_operand<Count>(call.operands[2]).data() = static_cast<Count>(stored);
      if (stored < std::ssize(kept))
        failure_flag(call).raise();
    }
  }

private:
  void check(const native_call& call) const override {
    const index_t most = std::min(call.operands[0].capacity, call.operands[1].capacity);
    if (!std::in_range<Count>(most))
      refuse_narrow_selection(most);
  }

  void enqueue(recorder& gpu, const native_call& call) const override {
    const array_operand<const T> source(call.operands[0]);
    const keep_elements<T, Keep> keep{source, {call.operands[3].as<Keep>()}};
    const array_operand<T> target(call.operands[1]);
    const array_operand<Count> count(call.operands[2]);
    const index_t room = source.capacity();
    const auto select = [&](const T* from, index_t size, T* to, Count* counted) {
      gpu.run_cub([&](void* storage, std::size_t& bytes, cudaStream_t stream) {
        return cub::DeviceSelect::If(storage, bytes, from, to, counted, static_cast<int>(size), keep, stream);
      });
    };
    const index_t pieces = (room + selection_piece - 1) / selection_piece;
    if (pieces == 1 && source.fixed() && target.fixed() && count.fixed() && room <= target.capacity() &&
        !overlap(source.bytes(), target.bytes())) {
      select(source.data(), room, target.data(), count.data());
      return;
    }
    const selection<T, Count> made{.candidates = source.fixed() ? source.data()
                                                                : padded_copy<T>(gpu, call.operands[0], room),
                                   .kept = gpu.take<T>(room),
                                   .counts = gpu.take<Count>(pieces),
                                   .pieces = pieces};
    for (index_t piece = 0; piece < pieces; ++piece) {
      const index_t start = piece * selection_piece;
      select(made.candidates + start, std::min(selection_piece, room - start), made.kept + start,
             made.counts + piece);
    }
    gpu.launch(join_selection<T, Count, Keep>, room, made, source, target, count, failure_flag(call), keep);
  }
};

} // namespace detail

/// Copies the elements of `source` for which `keep(element)` holds to the start of `target`, in order, and
/// sets `count` to their number. The arrays may overlap. Too small a target is a `device_error`.
template <array_like Source, array_like Target, std::integral Count, class Keep>
detail::native_expression select_if(const Source& source, const Target& target, const var<Count>& count,
                                    const Keep& keep,
                                    std::source_location location = std::source_location::current()) {
  using element = typename Source::value_type;
  static_assert(std::is_same_v<element, typename Target::value_type>,
                "weft: select_if needs arrays of one element type; convert with each(in(a), out(b), f)");
  static_assert(sizeof(Count) >= sizeof(int), "weft: select_if counts in a var of at least 32 bits");
  const auto candidates = weft::reads(weft::view(source), location);
  const auto kept = weft::writes(weft::view(target), location);
  const bool has_room = detail::is_fixed(kept.content) &&
                        detail::capacity_of(candidates.content) <= detail::capacity_of(kept.content);
  const detail::native_expression recorded =
      detail::make_algorithm<detail::select_step<element, Count, Keep>>(
          !has_room, "it selected more elements than the target holds; give it a larger target", location,
          candidates, kept, weft::updates(count, location), detail::function_argument<element>(keep));
  return detail::native_expression(
      with_stages(syntax_of(recorded), make_stage(detail::select_within_chunks<element, Count, Keep>{{keep}}),
                  {.by = detail::grouping::chunks,
                   .later = {make_stage(detail::select_across_chunks<element, Count>{})},
                   .element_bytes = sizeof(element),
                   .chunk_bytes = sizeof(index_t)}));
}

} // namespace weft
