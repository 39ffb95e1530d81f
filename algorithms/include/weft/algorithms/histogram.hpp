#pragma once

#include <weft/algorithms/detail/array_operand.hpp>
#include <weft/algorithms/detail/cub_warnings.hpp>
#include <weft/algorithms/detail/even_bins.hpp>
#include <weft/dsl/core/errors.hpp>
#include <weft/dsl/steps/assign.hpp>

WEFT_DETAIL_BEGIN_CUB
#include <cub/device/device_histogram.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
WEFT_DETAIL_END_CUB

#include <algorithm>
#include <source_location>
#include <string>
#include <type_traits>
#include <utility>

namespace weft {
namespace detail {

// A rule gives each sample its bin, or `no_bin`. Its operands follow the samples and the counts.
template <class Function>
class chosen_bins {
public:
  static constexpr bool runs_on_cpu = weft::runs_on_cpu<Function>;

  explicit chosen_bins(const native_call& call) : bin_of_(call.operands[2].as<Function>()) {}

  static void check(const native_call& /*call*/) {}

  template <class Sample>
  WEFT_DETAIL_INLINE index_t operator()(const Sample& sample, index_t bins) const {
    static_assert(keeps_values<Function, const Sample&>);
    static_assert(!floating<std::decay_t<decltype(bin_of_(sample))>>,
                  "weft: a histogram's function must return the bin's number as an integer");
    const auto bin = static_cast<index_t>(bin_of_(sample));
    return bin >= 0 && bin < bins ? bin : no_bin;
  }

private:
  alignas(max_alignment) Function bin_of_;
};

/// The bin at each place that the samples can reach. CUB counts these, so both devices share one rule.
template <class Sample, class Rule>
struct bin_at {
  array_operand<const Sample> samples;
  index_t bins;
  /// Last, because a lambda is larger on the host than on the device.
  Rule rule;

  WEFT_DETAIL_INLINE int operator()(index_t i) const {
    return static_cast<int>(i < samples.size() ? rule(samples.data()[i], bins) : no_bin);
  }
};

template <class Counter>
__global__ void clear_counts(array_operand<Counter> counts) {
  for (index_t i = first_index(); i < counts.size(); i += index_stride())
    counts.data()[i] = 0;
}

template <class Sample, class Counter, class Rule>
__global__ void count_atomically(array_operand<const Sample> samples, array_operand<Counter> counts,
                                 Rule rule) {
  for (index_t i = first_index(); i < samples.size(); i += index_stride())
    if (const index_t bin = rule(samples.data()[i], counts.size()); bin != no_bin)
      atomicAdd(counts.data() + bin, Counter{1});
}

template <class Sample, class Count, class Rule>
class histogram_step final : public algorithm_step {
  static_assert(std::is_integral_v<Count> && (sizeof(Count) == 4 || sizeof(Count) == 8),
                "weft: a histogram counts in integers of 32 or 64 bits");

public:
  histogram_step() : algorithm_step("histogram", Rule::runs_on_cpu, false) {}

  void run_on_host([[maybe_unused]] const native_call& call) const override {
    if constexpr (Rule::runs_on_cpu) {
      const Rule rule(call);
      const array_operand<std::make_unsigned_t<Count>> counts(call.operands[1]);
      std::fill(counts.begin(), counts.end(), 0);
      for (const Sample& sample : array_operand<const Sample>(call.operands[0]))
        if (const index_t bin = rule(sample, counts.size()); bin != no_bin)
          ++counts.data()[bin];
    }
  }

private:
  /// The types that `atomicAdd` takes.
  using counter = std::conditional_t<sizeof(Count) == 4, unsigned, unsigned long long>;
  /// CUB gives every thread block a copy of the bins, to clear and to add up, which many bins do not repay.
  static constexpr index_t most_copied_bins = 4096;

  void check(const native_call& call) const override {
    Rule::check(call);
    if (!std::in_range<Count>(call.operands[0].capacity))
      refuse_narrow_counts(call.operands[0].capacity);
  }

  void enqueue(recorder& gpu, const native_call& call) const override {
    const array_operand<const Sample> samples(call.operands[0]);
    const array_operand<counter> counts(call.operands[1]);
    const index_t bins = counts.capacity();
    if (bins == 0)
      return;
    if (!counts.fixed() || bins > most_copied_bins || samples.capacity() == 0) {
      gpu.launch(clear_counts<counter>, bins, counts);
      gpu.launch(count_atomically<Sample, counter, Rule>, samples.capacity(), samples, counts, Rule(call));
      return;
    }
    using places = thrust::counting_iterator<index_t>;
    const thrust::transform_iterator<bin_at<Sample, Rule>, places, int, int> numbers(
        places(0), {.samples = samples, .bins = bins, .rule = Rule(call)});
    gpu.run_cub([&](void* storage, std::size_t& bytes, cudaStream_t stream) {
      // Levels that are floats make CUB multiply by exactly 1, where integers would make it divide.
      return cub::DeviceHistogram::HistogramEven(storage, bytes, numbers, counts.data(),
                                                 static_cast<int>(bins + 1), 0.0F, static_cast<float>(bins),
                                                 samples.capacity(), stream);
    });
  }
};

template <class Rule, class Samples, class Counts, class... Arguments>
auto make_histogram(const Samples& samples, const Counts& counts, std::source_location location,
                    const Arguments&... arguments) {
  return detail::make_algorithm<
      histogram_step<typename Samples::value_type, typename Counts::value_type, Rule>>(
      false, {}, location, weft::reads(weft::view(samples), location),
      weft::writes(weft::view(counts), location), arguments...);
}

} // namespace detail

/// Cuts the range from `lower` up to but not including `upper` into one equal bin for each element of
/// `counts`, and sets that to the number of samples in the bin. Other samples, and NaNs, are left out.
template <array_like Samples, array_like Counts, scalar_like Lower, scalar_like Upper>
detail::native_expression histogram(const Samples& samples, const Counts& counts, const Lower& lower,
                                    const Upper& upper,
                                    std::source_location location = std::source_location::current()) {
  using start = detail::bound_type<detail::type_of<Lower>>;
  using end = detail::bound_type<detail::type_of<Upper>>;
  return detail::make_histogram<detail::even_bins<start, end>>(
      samples, counts, location, detail::argument_as<start>(lower), detail::argument_as<end>(upper));
}

/// Sets `counts[k]` to the number of samples for which `bin_of(sample)` is `k`. Other samples are left out.
template <array_like Samples, array_like Counts, class Function>
detail::native_expression histogram(const Samples& samples, const Counts& counts, const Function& bin_of,
                                    std::source_location location = std::source_location::current()) {
  return detail::make_histogram<detail::chosen_bins<Function>>(
      samples, counts, location, detail::function_argument<typename Samples::value_type>(bin_of));
}

} // namespace weft
