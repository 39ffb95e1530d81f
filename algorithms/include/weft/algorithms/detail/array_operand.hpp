#pragma once

#ifndef __CUDACC__
#error "weft: the algorithms have device code, so nvcc must compile them; use them in a .cu file"
#endif

#include <weft/algorithms/detail/algorithm_step.hpp>
#include <weft/dsl/core/conversions.hpp>

#include <cstddef>
#include <optional>
#include <span>
#include <string>

// CUB takes places and sizes from the host. An array that the device locates or sizes therefore goes through
// scratch as long as the array can be, which lets one instantiation of CUB serve it and fixed arrays too.
namespace weft::detail {

/// An array that a step receives. Unless it is `fixed`, only code that runs as the step may look at it.
template <class T>
class array_operand {
public:
  explicit array_operand(const placed_operand& source)
      : place_(source), capacity_(source.capacity), fixed_(source.known != nullptr) {}

  bool fixed() const { return fixed_; }
  WEFT_DETAIL_INLINE index_t capacity() const { return capacity_; }

  WEFT_DETAIL_INLINE T* data() const { return static_cast<T*>(place_.get().data); }
  WEFT_DETAIL_INLINE index_t size() const { return place_.get().size; }
  T* begin() const { return data(); }
  T* end() const { return data() + size(); }
  std::span<const std::byte> bytes() const { return std::as_bytes(std::span<T>(begin(), end())); }

private:
  device_operand<raw_array> place_;
  index_t capacity_;
  bool fixed_;
};

/// Where a thread of `recorder::launch` starts, and how far it moves each time.
__device__ inline index_t first_index() { return index_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ inline index_t index_stride() { return index_t{gridDim.x} * blockDim.x; }

template <class T>
__global__ void copy_with_padding(array_operand<const T> source, T* padded, index_t count, bool repeats_first,
                                  T other) {
  const T* const from = source.data();
  const index_t size = source.size();
  const T padding = repeats_first && size > 0 ? from[0] : other;
  for (index_t i = first_index(); i < count; i += index_stride())
    padded[i] = i < size ? from[i] : padding;
}

/// `count` elements of scratch: those of `source`, then `padding`. By default that is its first element, if
/// it has one.
template <class T>
T* padded_copy(recorder& gpu, const placed_operand& source, index_t count, std::optional<T> padding = {}) {
  T* const padded = gpu.take<T>(count);
  gpu.launch(copy_with_padding<T>, count, array_operand<const T>(source), padded, count, !padding,
             padding.value_or(T{}));
  return padded;
}

template <class T, class Source>
__global__ void find_misfit(array_operand<const Source> source, failure_flag misfit) {
  for (index_t i = first_index(); i < source.size(); i += index_stride())
    if (!integer_type_of<T>().holds(as_integer(source.data()[i])))
      misfit.raise();
}

/// How the elements of a step's first operand, which are `Source`, become `T`. An integer may not fit.
template <class Source, class T>
struct element_conversion {
  static constexpr bool can_fail = may_not_fit<Source, T>;

  /// The message of a step that also fails for the reason `other`.
  static std::string message(const std::string& other) {
    check_keeps_fraction<Source, T>();
    return can_fail ? "an element does not fit the target's type, which has to be wider; or else " + other
                    : other;
  }

  static void check_on_host([[maybe_unused]] const native_call& call) {
    if constexpr (can_fail) {
      for (const Source& element : array_operand<const Source>(call.operands[0]))
        if (!integer_type_of<T>().holds(as_integer(element)))
          failure_flag(call).raise();
    }
  }

  static void check([[maybe_unused]] recorder& gpu, [[maybe_unused]] const native_call& call) {
    if constexpr (can_fail)
      gpu.launch(find_misfit<T, Source>, call.operands[0].capacity,
                 array_operand<const Source>(call.operands[0]), failure_flag(call));
  }
};

/// Fills `target` from scratch, or fails unless `partner` has `surplus` more elements than it.
template <class T>
__global__ void deliver(const T* results, array_operand<T> target, device_operand<raw_array> partner,
                        index_t surplus, failure_flag mismatch) {
  T* const to = target.data();
  const index_t size = target.size();
  if (partner.get().size != size + surplus) {
    mismatch.raise();
    return;
  }
  for (index_t i = first_index(); i < size; i += index_stride())
    to[i] = results[i];
}

} // namespace weft::detail
