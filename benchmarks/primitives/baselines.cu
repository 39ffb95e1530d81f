#include "primitives/problem.hpp"

#include "handwritten/copy.hpp"

#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_reduce.cuh>

#include <cstddef>

namespace bench::primitives {
namespace {

/// Measures `call(storage, bytes)`, which is one of CUB's.
template <class Call>
void measure_cub(trial& current, workload& problem, const Call& call) {
  std::size_t bytes = 0;
  check_cuda(call(nullptr, bytes));
  const device_array<std::byte> storage(bytes);
  current.measure("cub", problem, [&] { check_cuda(call(storage.data(), bytes)); });
}

} // namespace

void measure_copy(trial& current, addition& vectors) {
  if (!current.wants("copy"))
    return;
  transfer moved(vectors.size);
  current.measure_best("copy", moved, copy_forms(current.stream(), moved.source, moved.target));
}

void measure_cub_sum(trial& current, summation& series) {
  measure_cub(current, series, [&](void* storage, std::size_t& bytes) {
    return cub::DeviceReduce::Sum(storage, bytes, series.terms.data(), series.total.data(), series.size,
                                  current.stream());
  });
}

void measure_cub_sort(trial& current, ordering& shuffled) {
  const auto less = [] __host__ __device__(std::uint32_t a, std::uint32_t b) { return a < b; };
  measure_cub(current, shuffled, [&](void* storage, std::size_t& bytes) {
    return cub::DeviceMergeSort::SortKeys(storage, bytes, shuffled.keys.data(), shuffled.size, less,
                                          current.stream());
  });
}

} // namespace bench::primitives
