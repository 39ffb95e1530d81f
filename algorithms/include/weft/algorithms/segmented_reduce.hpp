#pragma once

#include <weft/algorithms/detail/array_operand.hpp>
#include <weft/algorithms/detail/cub_warnings.hpp>
#include <weft/algorithms/detail/typed_function.hpp>
#include <weft/dsl/steps/pairwise.hpp>
#include <weft/dsl/steps/reduce.hpp>

WEFT_DETAIL_BEGIN_CUB
#include <cub/device/device_segmented_reduce.cuh>
WEFT_DETAIL_END_CUB

#include <algorithm>
#include <source_location>
#include <type_traits>

namespace weft {
namespace detail {

struct segment {
  index_t begin = 0;
  index_t end = 0;
};

/// Segment `i` of an array of `size` elements. One that is out of order or of range fails, and is empty.
template <class Offset>
WEFT_DETAIL_INLINE segment checked_segment(const Offset* offsets, index_t i, index_t size,
                                           const failure_flag& invalid) {
  const segment found{.begin = static_cast<index_t>(offsets[i]), .end = static_cast<index_t>(offsets[i + 1])};
  if (found.begin >= 0 && found.begin <= found.end && found.end <= size)
    return found;
  invalid.raise();
  return {};
}

/// Gives CUB, which trusts them, the bounds of `count` segments. Those past the last offset are empty.
template <class Offset>
__global__ void find_segments(array_operand<const Offset> offsets, device_operand<raw_array> source,
                              index_t count, index_t* begins, index_t* ends, failure_flag invalid) {
  for (index_t i = first_index(); i < count; i += index_stride()) {
    const segment found =
        i + 1 < offsets.size() ? checked_segment(offsets.data(), i, source.get().size, invalid) : segment{};
    begins[i] = found.begin;
    ends[i] = found.end;
  }
}

/// Operands: the source, the offsets, the target, the combining function and the identity.
template <class Source, class Offset, class T, class Combine>
class segmented_step final : public algorithm_step {
  static_assert(std::is_integral_v<Offset>, "weft: the offsets of segments must be integers");
  static_assert(std::is_convertible_v<Source, T>,
                "weft: a segmented reduction's source must convert to its target's type; convert with "
                "each(in(a), out(b), f)");

public:
  segmented_step() : algorithm_step("segmented_reduce", runs_on_cpu<Combine>, false) {}

  void run_on_host([[maybe_unused]] const native_call& call) const override {
    if constexpr (runs_on_cpu<Combine>) {
      const auto combine = combining<T>(call.operands[3].as<Combine>());
      const array_operand<const Source> source(call.operands[0]);
      const array_operand<const Offset> offsets(call.operands[1]);
      const array_operand<T> target(call.operands[2]);
      const failure_flag invalid(call);
      if (offsets.size() != target.size() + 1) {
        invalid.raise();
        return;
      }
      element_conversion<Source, T>::check_on_host(call);
      for (index_t i = 0; i < target.size(); ++i) {
        const segment found = checked_segment(offsets.data(), i, source.size(), invalid);
        pairwise_total<T, std::remove_const_t<decltype(combine)>> running(combine, call.operands[4].as<T>());
        for (index_t k = found.begin; k < found.end; ++k)
          running.add(static_cast<T>(source.data()[k]));
        target.data()[i] = running.total();
      }
    }
  }

private:
  /// The CUB of CUDA 12.8 counts segments in an `int`.
  static constexpr index_t most_at_once = index_t{1} << 30;

  void check(const native_call& call) const override {
    check_sizes(call.operands[1], call.operands[2], 1,
                "give it one more offset than the target has elements");
  }

  void enqueue(recorder& gpu, const native_call& call) const override {
    const auto combine = combining<T>(call.operands[3].as<Combine>());
    const array_operand<const Source> source(call.operands[0]);
    const array_operand<const Offset> offsets(call.operands[1]);
    const array_operand<T> target(call.operands[2]);
    element_conversion<Source, T>::check(gpu, call);
    const index_t count = std::clamp<index_t>(offsets.capacity() - 1, 0, target.capacity());
    auto* const begins = gpu.take<index_t>(count);
    auto* const ends = gpu.take<index_t>(count);
    gpu.launch(find_segments<Offset>, count, offsets, device_operand<raw_array>(call.operands[0]), count,
               begins, ends, failure_flag(call));

    const Source* const from =
        source.fixed() ? source.data() : padded_copy<Source>(gpu, call.operands[0], source.capacity());
    const bool direct = offsets.fixed() && target.fixed();
    T* const results = direct ? target.data() : gpu.take<T>(count);
    for (index_t first = 0; first < count; first += most_at_once)
      gpu.run_cub([&](void* storage, std::size_t& bytes, cudaStream_t stream) {
        return cub::DeviceSegmentedReduce::Reduce(
            storage, bytes, from, results + first, static_cast<int>(std::min(most_at_once, count - first)),
            begins + first, ends + first, combine, call.operands[4].as<T>(), stream);
      });
    if (!direct)
      gpu.launch(deliver<T>, count, results, target, device_operand<raw_array>(call.operands[1]), 1,
                 failure_flag(call));
  }
};

} // namespace detail

/// Sets `target[i]` to the elements of `source` from `offsets[i]` up to `offsets[i + 1]`, combined in the
/// target's type. `combine` must be associative and commutative, and an empty segment gives `identity`.
template <array_like Source, array_like Offsets, array_like Target, class Combine>
detail::native_expression segmented_reduce(const Source& source, const Offsets& offsets, const Target& target,
                                           const Combine& combine,
                                           const detail::lossless<typename Target::value_type>& identity,
                                           std::source_location location = std::source_location::current()) {
  using runner = detail::segmented_step<typename Source::value_type, typename Offsets::value_type,
                                        typename Target::value_type, Combine>;
  const detail::native_expression recorded = detail::make_algorithm<runner>(
      true,
      detail::element_conversion<typename Source::value_type, typename Target::value_type>::message(
          "its offsets do not fit; give it one more offset than the target has elements, never decreasing, "
          "and from 0 to the source's size"),
      location, weft::reads(weft::view(source), location), weft::reads(weft::view(offsets), location),
      weft::writes(weft::view(target), location),
      detail::function_argument<typename Target::value_type, typename Target::value_type>(combine),
      detail::to_argument(static_cast<const typename Target::value_type&>(identity)));
  const auto generated =
      weft::reduce(weft::by_segment(target, offsets), combine, identity, weft::in(source, location));
  return detail::native_expression(with_generated_form(syntax_of(recorded), syntax_of(generated)));
}

/// `segmented_reduce` with `+`.
template <array_like Source, array_like Offsets, array_like Target>
detail::native_expression segmented_sum(const Source& source, const Offsets& offsets, const Target& target,
                                        std::source_location location = std::source_location::current()) {
  return weft::segmented_reduce(source, offsets, target, cuda::std::plus<typename Target::value_type>{}, {},
                                location);
}

} // namespace weft
