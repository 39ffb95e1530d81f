#pragma once

#include <weft/algorithms/detail/array_operand.hpp>
#include <weft/algorithms/detail/chunked_scan.hpp>
#include <weft/algorithms/detail/cub_warnings.hpp>
#include <weft/algorithms/detail/scan_stages.hpp>
#include <weft/algorithms/detail/typed_function.hpp>
#include <weft/dsl/steps/assign.hpp>
#include <weft/dsl/steps/pairwise.hpp>

WEFT_DETAIL_BEGIN_CUB
#include <cub/device/device_scan.cuh>
WEFT_DETAIL_END_CUB

#include <algorithm>
#include <source_location>
#include <vector>

namespace weft {
namespace detail {

/// Operands: the source, the target, the combining function, and an exclusive scan's initial value.
template <class Source, class T, class Combine, bool Exclusive>
class scan_step final : public algorithm_step {
  static_assert(
      std::is_convertible_v<Source, T>,
      "weft: a scan's source must convert to its target's type; convert with each(in(a), out(b), f)");

public:
  scan_step() : algorithm_step(Exclusive ? "scan_exclusive" : "scan", runs_on_cpu<Combine>, true) {}

  void run_on_host([[maybe_unused]] const native_call& call) const override {
    if constexpr (runs_on_cpu<Combine>) {
      const auto combine = combining<T>(call.operands[2].as<Combine>());
      const array_operand<const Source> source(call.operands[0]);
      const array_operand<T> target(call.operands[1]);
      if (source.size() != target.size()) {
        failure_flag(call).raise();
        return;
      }
      element_conversion<Source, T>::check_on_host(call);
      if (source.size() == 0)
        return;
      // The copy converts to the type that adds up, and lets the two arrays overlap.
      std::vector<T> terms;
      terms.reserve(static_cast<std::size_t>(source.size()) + 1);
      if constexpr (Exclusive)
        terms.push_back(call.operands[3].as<T>());
      terms.insert(terms.end(), source.begin(), source.end());
      pairwise_total<T, std::remove_const_t<decltype(combine)>> running(combine, terms.front());
      target.data()[0] = terms.front();
      for (index_t i = 1; i < target.size(); ++i) {
        running.add(terms[i]);
        target.data()[i] = running.total();
      }
    }
  }

private:
  void check(const native_call& call) const override {
    check_sizes(call.operands[0], call.operands[1], 0, "give the source and the target one size");
  }

  /// Adding numbers is harmless whatever they are, so CUB may add those that it has not set.
  static constexpr bool only_adds =
      std::is_same_v<Combine, cuda::std::plus<T>> && (std::is_arithmetic_v<T> || floating<T>);

  void enqueue(recorder& gpu, const native_call& call) const override {
    element_conversion<Source, T>::check(gpu, call);
    const array_operand<const Source> source(call.operands[0]);
    const array_operand<T> target(call.operands[1]);
    bool direct = source.fixed() && target.fixed();
    if (direct && overlap(source.bytes(), target.bytes()))
      direct = source.bytes().data() == target.bytes().data() && sizeof(Source) == sizeof(T);
    const index_t room = std::min(source.capacity(), target.capacity());
    T* const results = direct ? target.data() : gpu.take<T>(only_adds ? room : source.capacity());
    if constexpr (only_adds)
      run_cub(gpu, call, source.fixed() ? source.data() : padded_copy<Source>(gpu, call.operands[0], room),
              results, room);
    else
      detail::chunked_scan(gpu, source, results, Exclusive ? &call.operands[3] : nullptr,
                           combining<T>(call.operands[2].as<Combine>()));
    if (source.fixed() && target.fixed() && !direct)
      gpu.copy(target.data(), results, static_cast<std::size_t>(room) * sizeof(T));
    else if (!direct)
      gpu.launch(deliver<T>, room, results, target, device_operand<raw_array>(call.operands[0]), 0,
                 failure_flag(call));
  }

  static void run_cub(recorder& gpu, [[maybe_unused]] const native_call& call, const Source* from, T* to,
                      index_t size) {
    if (size == 0)
      return;
    const Combine combine{};
    gpu.run_cub([&](void* storage, std::size_t& bytes, cudaStream_t stream) {
      if constexpr (Exclusive) {
        const auto starting_from = [&](auto initial) {
          return cub::DeviceScan::ExclusiveScan(storage, bytes, from, to, combine, initial, size, stream);
        };
        const placed_operand& initial = call.operands[3];
        return initial.known != nullptr
                   ? starting_from(initial.as<T>())
                   : starting_from(cub::FutureValue<T>(static_cast<T*>(initial.on_device)));
      } else {
        return cub::DeviceScan::InclusiveScan(storage, bytes, from, to, combine, size, stream);
      }
    });
  }
};

template <class Source, class Target, class Combine, class... Initial>
auto make_scan(const Source& source, const Target& target, const Combine& combine,
               std::source_location location, const Initial&... initial) {
  using runner =
      scan_step<typename Source::value_type, typename Target::value_type, Combine, sizeof...(Initial) != 0>;
  const auto terms = weft::reads(weft::view(source), location);
  const auto totals = weft::writes(weft::view(target), location);
  using conversion = element_conversion<typename Source::value_type, typename Target::value_type>;
  const native_expression recorded = detail::make_algorithm<runner>(
      conversion::can_fail || !is_fixed(terms.content) || !is_fixed(totals.content),
      conversion::message("the source and the target differ in size; give them one size"), location, terms,
      totals, detail::function_argument<typename Target::value_type, typename Target::value_type>(combine),
      initial...);
  using from = typename Source::value_type;
  using to = typename Target::value_type;
  return native_expression(with_stages(
      syntax_of(recorded),
      make_stage(scan_within_chunks<from, to, Combine, std::conditional_t<true, to, Initial>...>{{combine}}),
      {.by = grouping::chunks,
       .later = {make_stage(
           scan_across_chunks<from, to, Combine, std::conditional_t<true, to, Initial>...>{{combine}})},
       .element_bytes = sizeof(to),
       .chunk_bytes = sizeof(to)}));
}

} // namespace detail

/// Sets `target[i]` to `source[0]` up to and including `source[i]`, combined in the target's type.
/// `combine` must be associative. The two arrays have one size, and may overlap.
template <array_like Source, array_like Target, class Combine = cuda::std::plus<typename Target::value_type>>
detail::native_expression scan(const Source& source, const Target& target, const Combine& combine = {},
                               std::source_location location = std::source_location::current()) {
  return detail::make_scan(source, target, combine, location);
}

/// As `scan`, but `target[i]` combines `initial` with the elements before `source[i]`.
template <array_like Source, array_like Target, scalar_like Initial = typename Target::value_type,
          class Combine = cuda::std::plus<typename Target::value_type>>
detail::native_expression scan_exclusive(const Source& source, const Target& target,
                                         const Initial& initial = {}, const Combine& combine = {},
                                         std::source_location location = std::source_location::current()) {
  return detail::make_scan(source, target, combine, location,
                           detail::argument_as<typename Target::value_type>(initial));
}

} // namespace weft
