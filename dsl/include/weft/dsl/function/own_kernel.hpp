#pragma once

#include <weft/dsl/core/kernel_predicate.hpp>
#include <weft/dsl/function/snippet.hpp>

// The kernel that runs one function by itself: a lone step, or one that cannot be pasted.
namespace weft::detail {

inline constexpr int own_kernel_threads = 256;

/// The first parameter of such a kernel. The second has a `function_operand` for each argument.
struct own_launch {
  alignas(max_alignment) unsigned char closure[max_inline_closure];
  /// Where the function object is, if it may not fit `closure`.
  const void* large_closure;
  kernel_predicate entry;
  function_operand extent;
  /// Whether a thread takes neighbouring elements, with vectorised loads.
  bool vectorised;
  /// Whether the function gets the elements themselves, one at a time, and no batch of copies.
  bool in_place;
  void* result;

  // For a reduction.
  function_operand combine;
  function_operand identity;
  /// A total for each block, and the number of blocks that have written theirs, which is zero between
  /// kernels.
  void* partials;
  unsigned* arrivals;
};

template <std::size_t Count>
struct operand_list {
  function_operand operands[Count + 1];
};

#ifdef __CUDACC__
/// The elements that a thread takes at a time, so that their loads are in flight together.
struct element_batch {
  index_t start;
  index_t step;
  bool is_vector;

  __device__ __forceinline__ index_t index(int k) const { return start + k * step; }
};

/// An argument over one batch.
template <class Parameter>
struct staged {
  const binding<Parameter>& source;
  const element_batch& elements;

  __device__ __forceinline__ decltype(auto) get(int k) const { return source.at(elements.index(k)); }
  __device__ __forceinline__ void finish() const {}
};

/// Elements held in registers. No other argument overlaps them, so all of a batch's loads can come before
/// its stores. The compiler drops the load of an output that the function always overwrites.
template <class T, bool Written>
struct staged_elements {
  static constexpr bool packs = sizeof(T) <= 4 && sizeof(T) != 3;

  struct alignas(packs ? sizeof(T) * vector_width : alignof(T)) group {
    T neighbours[vector_width];
  };

  T* data;
  const element_batch& elements;
  room_for<group> held;

  __device__ __forceinline__ staged_elements(const binding<scalar_reference<T>>& bound,
                                             const element_batch& taken)
      : data(bound.data), elements(taken) {
    if (packs && elements.is_vector) {
      held.values[0] = *reinterpret_cast<const group*>(data + elements.start);
      return;
    }
    WEFT_DETAIL_UNROLLED
    for (int k = 0; k < vector_width; ++k)
      held.values[0].neighbours[k] = data[elements.index(k)];
  }

  __device__ __forceinline__ std::conditional_t<Written, T&, const T&> get(int k) {
    return held.values[0].neighbours[k];
  }

  __device__ __forceinline__ void finish() const {
    if (Written && packs && elements.is_vector) {
      *reinterpret_cast<group*>(data + elements.start) = held.values[0];
      return;
    }
    WEFT_DETAIL_UNROLLED
    for (int k = 0; k < vector_width; ++k)
      if (Written)
        data[elements.index(k)] = held.values[0].neighbours[k];
  }
};

template <class T>
  requires(sizeof(T) <= max_staged_size)
struct staged<element_input<T>> : staged_elements<T, false> {
  using staged_elements<T, false>::staged_elements;
};

template <class T>
  requires(sizeof(T) <= max_staged_size)
struct staged<element_output<T>> : staged_elements<T, true> {
  using staged_elements<T, true>::staged_elements;
};

template <class Sink, class Function, class... Staged>
__device__ __forceinline__ void visit_batch(Sink& sink, const Function& function, Staged&&... arguments) {
  WEFT_DETAIL_UNROLLED
  for (int k = 0; k < vector_width; ++k)
    sink(function, arguments.get(k)...);
  (arguments.finish(), ...);
}

/// For a function that has loops of its own, and would gain nothing by a batch.
template <class Sink>
struct one_at_a_time : Sink {};

template <class Sink>
inline constexpr bool takes_batches = true;
template <class Sink>
inline constexpr bool takes_batches<one_at_a_time<Sink>> = false;

/// Hands `sink` the call for each element of this thread's.
template <class Sink, class Function, class... Parameters>
__device__ __forceinline__ void cover_elements(const own_launch& launch, Sink& sink, const Function& function,
                                               const binding<Parameters>&... bound) {
  const index_t extent = read_operand<index_t>(launch.extent);
  const index_t threads = index_t{gridDim.x} * own_kernel_threads;
  const index_t rank = index_t{blockIdx.x} * own_kernel_threads + threadIdx.x;
  const index_t step = launch.vectorised ? 1 : threads;
  // NOLINTNEXTLINE(misc-const-correctness): it moves on where the sink takes batches.
  element_batch elements{
      .start = launch.vectorised ? rank * vector_width : rank, .step = step, .is_vector = launch.vectorised};
  if constexpr (takes_batches<Sink>) {
    // Only in a whole batch can the compiler see that an output is overwritten.
    WEFT_DETAIL_ROLLED
    for (; !launch.in_place && elements.index(vector_width - 1) < extent;
         elements.start += threads * vector_width)
      visit_batch(sink, function, staged<Parameters>{bound, elements}...);
  }
  WEFT_DETAIL_ROLLED
  for (index_t index = elements.start; index < extent; index += step)
    sink(function, bound.at(index)...);
}

/// CUB has this too, but its headers would add a sixth to the time of every file that includes weft.
template <class T>
__device__ __forceinline__ T from_other_lane(const T& own, int distance) {
  in_pieces<T> moved;
  ::new (static_cast<void*>(&moved.value)) T(own);
  WEFT_DETAIL_UNROLLED
  for (auto& piece : moved.pieces)
    piece = __shfl_xor_sync(~0U, piece, distance);
  return moved.value;
}

/// Combines the totals of all threads into the result. The last block to get here does the last part.
template <class T, class Combine>
__device__ __forceinline__ void finish_reduction(const own_launch& launch, T total, const Combine& combine) {
  constexpr int warps = own_kernel_threads / warp_width;
  __shared__ __align__(max_alignment) unsigned char room[sizeof(T) * warps];
  T* const of_warp = reinterpret_cast<T*>(room);
  T* const partials = static_cast<T*>(launch.partials);
  WEFT_DETAIL_ROLLED
  for (bool is_last = gridDim.x == 1;; is_last = true) {
    WEFT_DETAIL_UNROLLED
    for (int distance = warp_width / 2; distance > 0; distance /= 2)
      total = static_cast<T>(combine(total, from_other_lane(total, distance)));
    if (threadIdx.x % warp_width == 0)
      of_warp[threadIdx.x / warp_width] = total;
    __syncthreads();
    bool goes_on = false;
    if (threadIdx.x == 0) {
      WEFT_DETAIL_ROLLED
      for (int warp = 1; warp < warps; ++warp)
        total = static_cast<T>(combine(total, of_warp[warp]));
      *(is_last ? static_cast<T*>(launch.result) : partials + blockIdx.x) = total;
      if (!is_last) {
        __threadfence();
        goes_on = atomicInc(launch.arrivals, gridDim.x - 1) == gridDim.x - 1;
        __threadfence();
      }
    }
    if (__syncthreads_or(goes_on ? 1 : 0) == 0)
      return;
    total = read_operand<T>(launch.identity);
    WEFT_DETAIL_ROLLED
    for (unsigned block = threadIdx.x; block < gridDim.x; block += own_kernel_threads)
      total = static_cast<T>(combine(total, partials[block]));
  }
}

template <class Operation>
__global__ void __launch_bounds__(own_kernel_threads)
    run_alone(const WEFT_DETAIL_GRID_CONSTANT own_launch launch,
              const WEFT_DETAIL_GRID_CONSTANT operand_list<Operation::parameter_count> given) {
  using function = typename Operation::function;
  const bool holds = launch.entry.holds();
  let_next_kernel_start();
  // A parallel branch can stop the run at any moment, and part of a block must not go on without the rest.
  if (launch.entry.watched_stops != 0 ? __syncthreads_and(holds) == 0 : !holds)
    return;
  const void* const closure = sizeof(function) <= max_inline_closure ? launch.closure : launch.large_closure;
  Operation::run_alone(launch, *static_cast<const function*>(closure), given.operands);
}
#endif

} // namespace weft::detail
