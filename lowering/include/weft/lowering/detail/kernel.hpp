#pragma once

#include <weft/lowering/detail/interpreter.hpp>
#include <weft/lowering/detail/kernel_description.hpp>
#include <weft/lowering/detail/runner.hpp>
#include <weft/lowering/detail/team.hpp>

#include <cuda_runtime.h>

namespace weft::detail {

/// A thread of a kernel, as the interpreter sees it, but for the operations.
struct device_thread {
  const kernel_arguments& launch;
  thread_place me;

  __device__ __forceinline__ int warps() const {
    return static_cast<int>(static_cast<unsigned>(me.threads) / warp_width);
  }
  __device__ __forceinline__ bool converge(frame_header& header) const {
    return converge_blocks(header, launch);
  }
  __device__ __forceinline__ void arrive(const frame_header& header, bool stops) const {
    arrive_in_grid(header, launch, stops);
  }
  __device__ __forceinline__ void set_condition(unsigned chosen) const {
    cudaGraphSetConditional(launch.handle, chosen);
  }

  /// The cycle counter is far quicker to read than the time, but means nothing to the next kernel.
  static __device__ __forceinline__ std::uint32_t cycles() { return static_cast<std::uint32_t>(clock()); }

  static __device__ __forceinline__ std::uint64_t now() {
    std::uint64_t nanoseconds = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
    return nanoseconds;
  }

  /// As many passes as, at the speed of the latest, end two poll intervals after the last poll. With one, a
  /// meeting that came a little early would be in vain. Called just before this meeting's poll.
  static __device__ __forceinline__ std::uint32_t next_stride(const frame_header& header) {
    constexpr float most_passes = 2048;
    const std::uint64_t time = now();
    const std::uint64_t age = time - header.polled_at;
    const std::uint64_t left = 2 * poll_interval_nanoseconds - (age < poll_interval_nanoseconds ? age : 0);
    const auto passes =
        __fdividef(static_cast<float>(left * header.stride), static_cast<float>(time - header.paced_at));
    return static_cast<std::uint32_t>(fminf(passes + 1, most_passes));
  }
};

/// A thread of a kernel that holds `Operations`.
template <class... Operations>
struct device_machine : device_thread {
  template <class Operation>
  static __device__ __forceinline__ bool try_call(bool chosen, const site& here) {
    if constexpr (has_call<Operation>) {
      if (chosen)
        runner<Operation>::call(here);
    }
    return has_call<Operation> && chosen;
  }
  template <class Operation>
  static __device__ __forceinline__ bool try_sweep(bool chosen, const site& here, const tile_cursor& tiles) {
    if constexpr (has_sweep<Operation>) {
      if (chosen)
        runner<Operation>::sweep(here, tiles);
    }
    return has_sweep<Operation> && chosen;
  }
  template <class Operation, int Lanes>
  static __device__ __forceinline__ bool try_combine(bool chosen, const site& here, const combination& work) {
    if constexpr (has_combine<Operation>) {
      if (chosen)
        runner<Operation>::template combine<Lanes>(here, work);
    }
    return has_combine<Operation> && chosen;
  }

  // NOLINTBEGIN(misc-const-correctness): only with no operations.
  static __device__ __forceinline__ void call(const site& here) {
    [[maybe_unused]] int number = here.operation();
    static_cast<void>((try_call<Operations>(number-- == 0, here) || ...));
  }
  static __device__ __forceinline__ void sweep(const site& here, [[maybe_unused]] const tile_cursor& tiles,
                                               unsigned /*planned*/) {
    [[maybe_unused]] int number = here.operation();
    static_cast<void>((try_sweep<Operations>(number-- == 0, here, tiles) || ...));
  }
  template <int Lanes>
  static __device__ __forceinline__ void combine(const site& here, [[maybe_unused]] const combination& work) {
    [[maybe_unused]] int number = here.operation();
    static_cast<void>((try_combine<Operations, Lanes>(number-- == 0, here, work) || ...));
  }
  // NOLINTEND(misc-const-correctness)
};

/// Across a programmatic edge. The next kernel may then start up.
__device__ __forceinline__ void await_earlier_kernel() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;\n\tgriddepcontrol.launch_dependents;" ::: "memory");
#endif
}

/// Copies the frame and its scalars in. Unless those are ready, it waits for the kernel before this one.
__device__ __forceinline__ void load_frame(const frame_view& frame, const kernel_arguments& launch) {
  WEFT_DETAIL_ROLLED
  for (unsigned index = threadIdx.x; index < launch.image_size / sizeof(uint4); index += blockDim.x)
    (&frame.place<uint4>(0))[index] = __ldg(reinterpret_cast<const uint4*>(launch.image) + index);
  __syncthreads();
  // No block may vote in another's frame before that has been loaded.
  if (frame.header().team == team_kind::cluster)
    cluster_barrier();
  if (!launch.scalars_are_ready)
    await_earlier_kernel();
  load_scalars(frame, launch, static_cast<int>(threadIdx.x), static_cast<int>(blockDim.x));
  if (threadIdx.x == 0)
    frame.header().leader = blockIdx.x == 0;
  __syncthreads();
}

/// The first thread does the scalar work, and all threads do the sweeps.
template <class Machine>
__device__ __forceinline__ void run_kernel(const kernel_arguments& launch) {
  extern __shared__ uint4 weft_frame[];
  // The compiler would work these out again wherever they are used, from registers that are slow to read.
  const auto lane = static_cast<int>(threadIdx.x % warp_width);
  const unsigned base = __shfl_sync(~0U, static_cast<unsigned>(__cvta_generic_to_shared(weft_frame)), lane);
  const unsigned block = __shfl_sync(~0U, blockIdx.x, lane);
  const auto rank = static_cast<int>(__shfl_sync(~0U, threadIdx.x, lane));

  const frame_view frame(base);
  frame_header& header = frame.header();
  const thread_place me{
      .rank = rank, .threads = static_cast<int>(blockDim.x), .block = block, .blocks = gridDim.x};
  const Machine machine{device_thread{.launch = launch, .me = me}};
  load_frame(frame, launch);
  if (rank == 0 && header.polls)
    date_polls(header, machine);
  // Code runs slowly the first time, so a kernel sets its first sweep up before it waits.
  site here(frame, first_instruction(header));
  if (launch.scalars_are_ready && here.code() != opcode::sweep)
    await_earlier_kernel();

  // Every turn of this loop ends with a barrier, and reads before it what the first thread may change after.
  // It carries only `here` from turn to turn: a barrier empties the cache that registers would spill to.
  for (;;) {
    if (here.code() < opcode::sweep) {
      if (rank == 0)
        header.current = run_serial(here, machine);
      __syncthreads();
      here = site(frame, header.current);
    }
    // Not zero while a grid has still to wait at a barrier. A sweep is set up while the other blocks arrive.
    unsigned on_stop = 0;
    if (here.code() == opcode::barrier) {
      const auto team = static_cast<team_kind>(here.number(1));
      if (team == team_kind::grid && rank == 0 && here.number(0) == 0)
        arrive_in_grid(header, launch, header.problem.mark != 0);
      on_stop = here.on_stop();
      here = site(frame, here.successor());
      if (team != team_kind::grid || here.code() != opcode::sweep) {
        if (team_barrier(header, launch, team, rank == 0))
          here = site(frame, on_stop);
        continue;
      }
    }
    const unsigned next = here.successor();
    if (here.code() == opcode::sweep) {
      const prepared_sweep sweep(here, machine.me);
      if (on_stop != 0 && team_barrier(header, launch, team_kind::grid, rank == 0)) {
        here = site(frame, on_stop);
        continue;
      }
      if (launch.scalars_are_ready)
        await_earlier_kernel();
      sweep.run(machine);
    } else if (here.code() == opcode::end) {
      break;
    } else if (rank < warp_width) {
      run_collect(here, machine);
    }
    here = site(frame, next);
    if (here.code() != opcode::poll || here.number(0) != arrives_early) {
      __syncthreads();
      continue;
    }
    // Most of the time such a poll only arrives. Another warp can do that, while the first does scalar work.
    const site after_poll(frame, here.successor());
    if (__syncthreads_or(rank == 0 && poll_is_due(header, machine) ? 1 : 0) == 0) {
      if (rank == me.threads - 1)
        arrive_in_grid(header, launch, false);
      here = after_poll;
    }
  }
  run_end(here, machine, rank, me.threads);
}

/// The kernel of an expression.
template <class... Operations>
__global__ void __launch_bounds__(max_block_threads, 2)
    follow_frame(const WEFT_DETAIL_GRID_CONSTANT kernel_arguments launch) {
  run_kernel<device_machine<Operations...>>(launch);
}

template <class Operation>
compiled_operation compile_operation(const void* finder = nullptr) {
  compiled_operation made{.type = &Operation::type, .finder = finder};
  if constexpr (Operation::type.on_cpu) {
    if constexpr (has_call<Operation>)
      made.call = runner<Operation>::call;
    if constexpr (has_sweep<Operation>)
      made.sweep = runner<Operation>::sweep;
    if constexpr (has_combine<Operation>)
      made.combine = runner<Operation>::template combine<1>;
  }
  return made;
}

template <class... Operations>
const kernel_description& describe_kernel(operation_set<Operations...> /*set*/) {
  static const compiled_operation operations[] = {compile_operation<Operations>()..., {}};
  static const kernel_description description{.entry =
                                                  reinterpret_cast<const void*>(&follow_frame<Operations...>),
                                              .operations = operations,
                                              .operation_count = sizeof...(Operations)};
  return description;
}

} // namespace weft::detail
