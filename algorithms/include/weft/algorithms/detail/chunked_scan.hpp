#pragma once

#include <weft/algorithms/detail/array_operand.hpp>
#include <weft/algorithms/detail/cub_warnings.hpp>

WEFT_DETAIL_BEGIN_CUB
#include <cub/block/block_load.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
WEFT_DETAIL_END_CUB

#include <algorithm>

// CUB's device-wide scan also calls its operator with values that no tile has set, and drops the results. A
// user's operator may index with them. Here each block takes one chunk of the array twice: for its total, and
// then to scan it from the totals before it.
namespace weft::detail {

template <class T>
struct scan_tiling {
  static constexpr int threads = recorder::block_threads;
  static constexpr int items = sizeof(T) <= 8 ? 8 : 1;
  static constexpr int size = threads * items;

  using load =
      cub::BlockLoad<T, threads, items, items == 1 ? cub::BLOCK_LOAD_DIRECT : cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using scan = cub::BlockScan<T, threads, cub::BLOCK_SCAN_WARP_SCANS>;
  using store = cub::BlockStore<T, threads, items,
                                items == 1 ? cub::BLOCK_STORE_DIRECT : cub::BLOCK_STORE_WARP_TRANSPOSE>;
};

/// What is combined so far, which at first is nothing.
template <class T>
struct scan_prefix {
  T value{};
  bool exists = false;

  template <class Combine>
  __device__ __forceinline__ void add(const T& next, const Combine& combine) {
    value = exists ? combine(value, next) : next;
    exists = true;
  }
};

/// With no `target`, sets `totals[b]` to that of chunk `b`. A scan with an `initial` value is exclusive.
template <class Source, class T, class Combine>
__global__ void __launch_bounds__(recorder::block_threads)
    scan_chunks(array_operand<const Source> source, T* target, T* totals, bool is_exclusive,
                device_operand<T> initial, Combine combine) {
  using tiling = scan_tiling<T>;
  __shared__ typename tiling::load::TempStorage loading;
  __shared__ typename tiling::scan::TempStorage scanning;
  __shared__ typename tiling::store::TempStorage storing;

  const index_t chunk = (source.size() / tiling::size / gridDim.x + 1) * tiling::size;
  const index_t begin = blockIdx.x * chunk;
  const index_t end = begin + chunk < source.size() ? begin + chunk : source.size();
  if (begin >= end)
    return;
  scan_prefix<T> carried;
  if (target != nullptr) {
    if (is_exclusive)
      carried.add(initial.get(), combine);
    for (unsigned earlier = 0; earlier < blockIdx.x; ++earlier)
      carried.add(totals[earlier], combine);
  }
  for (index_t start = begin; start < end; start += tiling::size) {
    // Only the array's last tile is padded, and nothing uses its total.
    const auto count = static_cast<int>(end - start < tiling::size ? end - start : tiling::size);
    T own[tiling::items];
    typename tiling::load(loading).Load(source.data() + start, own, count,
                                        static_cast<T>(source.data()[start]));
    scan_prefix<T> part;
    for (const T& element : own)
      part.add(element, combine);
    T before;
    T whole;
    typename tiling::scan(scanning).ExclusiveScan(part.value, before, combine, whole);
    if (target != nullptr) {
      scan_prefix<T> running = carried;
      if (threadIdx.x > 0)
        running.add(before, combine);
      for (T& element : own) {
        const T previous = running.value;
        running.add(element, combine);
        element = is_exclusive ? previous : running.value;
      }
      typename tiling::store(storing).Store(target + start, own, count);
    }
    carried.add(whole, combine);
    __syncthreads();
  }
  if (target == nullptr && threadIdx.x == 0)
    totals[blockIdx.x] = carried.value;
}

/// `target` has room for all that `source` can hold, and is either the same array or apart from it. The scan
/// is exclusive if there is an `initial` value.
template <class Source, class T, class Combine>
void chunked_scan(recorder& gpu, const array_operand<const Source>& source, T* target,
                  const placed_operand* initial, const Combine& combine) {
  // Every block goes through all the totals before its own.
  constexpr index_t most_chunks = 512;
  const index_t chunks = std::min(source.capacity() / scan_tiling<T>::size + 1, most_chunks);
  T* const totals = gpu.take<T>(chunks);
  const device_operand<T> start(initial != nullptr ? *initial : placed_operand{});
  const auto entry = scan_chunks<Source, T, Combine>;
  if (chunks > 1)
    gpu.launch_blocks(entry, chunks, source, nullptr, totals, false, start, combine);
  gpu.launch_blocks(entry, chunks, source, target, totals, initial != nullptr, start, combine);
}

} // namespace weft::detail
