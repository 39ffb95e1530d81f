#pragma once

#include "harness/trial.hpp"

#include <cstdint>

// The arrays run to gigabytes, so they are made and checked on the device.
namespace bench::primitives {

/// `sums[i] = left[i] + right[i]`.
class addition final : public workload {
public:
  explicit addition(int count);

  void reset() override;
  void check() const override;

  const device_array<float> left, right, sums;
};

/// A copy with the traffic of an `addition` of `count` elements: half of it read, and half written.
class transfer final : public workload {
public:
  explicit transfer(int count);

  void reset() override;
  void check() const override;

  const device_array<float> source, target;
};

/// The terms are small integers of both signs, so their sum is exact in whatever order it is taken.
class summation final : public workload {
public:
  explicit summation(int count);

  void reset() override;
  void check() const override;

  const device_array<float> terms, total;

private:
  float expected_;
};

/// Random keys, to be sorted in place into ascending order.
class ordering final : public workload {
public:
  explicit ordering(int count);

  void reset() override;
  void check() const override;

  const device_array<std::uint32_t> keys;

private:
  std::uint64_t checksum_;
};

inline addition make_addition(const input& given) { return addition(given.size); }
inline summation make_summation(const input& given) { return summation(given.size); }
inline ordering make_ordering(const input& given) { return ordering(given.size); }

/// `copy`: the faster of a copy by the runtime and one by a kernel.
void measure_copy(trial& current, addition& vectors);
/// `cub`: DeviceReduce and DeviceMergeSort, with 32-bit sizes and their storage allocated beforehand.
void measure_cub_sum(trial& current, summation& series);
void measure_cub_sort(trial& current, ordering& shuffled);

/// `weft` and `weft_unoptimised`.
void measure_weft_addition(trial& current, addition& vectors);
void measure_weft_sum(trial& current, summation& series);
void measure_weft_sort(trial& current, ordering& shuffled);
/// The same for the merge sort that the example builds from tiles.
void measure_example_sort(trial& current, ordering& shuffled);

} // namespace bench::primitives
