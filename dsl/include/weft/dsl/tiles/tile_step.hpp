#pragma once

#include <weft/dsl/core/errors.hpp>
#include <weft/dsl/syntax/native_step.hpp>
#include <weft/dsl/tiles/tile_grid.hpp>
#include <weft/dsl/tiles/tile_operands.hpp>

#include <cuda_runtime.h>

#include <cstring>
#include <limits>
#include <vector>

// The kernel that a `tiles` step becomes, and its counterpart on the CPU.
namespace weft::detail {

template <class Block>
WEFT_DETAIL_INLINE axes<Block::rank> count_tiles(const axes<Block::rank>& extents) {
  axes<Block::rank> counts{};
  for (int axis = 0; axis < Block::rank; ++axis)
    counts.along[axis] = (extents.along[axis] + Block::shape::size(axis) - 1) / Block::shape::size(axis);
  return counts;
}

/// Extents that the host knows. Each block takes one tile, so that the kernel has no loop around the
/// function.
template <class Block>
struct fixed_tiling {
  static constexpr int rank = Block::rank;
  axes<rank> extents;
  axes<rank> counts{};
  /// The tiles along all axes but the last, or zero if there are no tiles.
  unsigned rows = 0;

  explicit fixed_tiling(const placed_operand& source) : extents(source.as<axes<rank>>()) {
    if (!extents.is_valid())
      throw usage_error("its extent is negative or too large; give over(...) counts of 0 or more");
    counts = count_tiles<Block>(extents);
    if (counts.product() > 0)
      rows = static_cast<unsigned>(counts.product() / counts.along[rank - 1]);
  }

  static void check(const placed_operand& source) { grid_for_tiles(fixed_tiling(source).counts.along); }
  void shape_grid(kernel_launch& launch) const { launch.grid = grid_for_tiles(counts.along); }

  template <class Visit>
  __device__ __forceinline__ void visit_tiles(const Visit& visit) const {
    const unsigned row = rank == 1 ? 0 : blockIdx.z * gridDim.y + blockIdx.y;
    if (row >= rows)
      return;
    axes<rank> indices{};
    indices.along[rank - 1] = blockIdx.x;
    if constexpr (rank == 2) {
      indices.along[0] = row;
    } else if constexpr (rank == 3) {
      indices.along[0] = row / static_cast<unsigned>(counts.along[1]);
      indices.along[1] = row % static_cast<unsigned>(counts.along[1]);
    }
    visit(Block(extents, indices, nullptr));
  }
};

/// Extents that the device decides. As many blocks as it holds at once stride over the tiles.
template <class Block>
struct strided_tiling {
  static constexpr int rank = Block::rank;
  device_operand<axes<rank>> held;

  explicit strided_tiling(const placed_operand& source) : held(source) {}

  static void check(const placed_operand& /*source*/) {}
  static void shape_grid(kernel_launch& launch) {
    launch.grid = dim3(std::numeric_limits<int>::max());
    launch.fits_device = true;
  }

  template <class Visit>
  __device__ __forceinline__ void visit_tiles(const Visit& visit) const {
    const axes<rank> extents = held.get();
    const axes<rank> counts = count_tiles<Block>(extents);
    for (index_t tile = blockIdx.x; tile < counts.product(); tile += gridDim.x)
      visit(Block(extents, counts.locate(tile), nullptr));
  }
};

/// The function is a parameter of its own, because the host's idea of a lambda's size is not the device's.
template <class Block, class Tiling, class Operands, class Function>
__global__ void __launch_bounds__(Block::threads, Block::resident_blocks)
    run_tiles(const kernel_predicate entry, const WEFT_DETAIL_GRID_CONSTANT Tiling tiling,
              const WEFT_DETAIL_GRID_CONSTANT Operands operands,
              const WEFT_DETAIL_GRID_CONSTANT Function function) {
  // The host sees a `__device__` lambda wrongly, so it is checked here.
  constexpr bool suits = Operands::template suit<Function, Block>;
  static_assert(suits,
                "weft: the function does not fit the arguments of tiles; it must be const and take the "
                "tile_block and then, in order, T& for shared_memory and for updates of a var, T for "
                "scalars, span<const T> for reads, and span<T> for writes and updates");
  if constexpr (suits) {
    static_assert(
        !Operands::template lose_writes<Function, Block>,
        "weft: the function takes shared_memory or updates of a var by value or const reference, so "
        "what it writes would be lost; take it as T&");
    static_assert(Operands::template arrive_whole<Function, Block>);
    extern __shared__ __align__(shared_alignment) std::byte weft_tile_memory[];
    // A parallel branch can stop the run at any moment, and part of a block must not go on without the rest.
    const bool holds = entry.holds();
    if (entry.watched_stops != 0 ? __syncthreads_and(holds) == 0 : !holds)
      return;
    operands.read(weft_tile_memory, [&](auto&&... arguments) {
      tiling.visit_tiles([&](const Block& block) { for_effect{}(function, block, arguments...); });
    });
  }
}

/// Operands: the function, one for each parameter, and the extents. So errors number the arguments as
/// written.
template <class Block, class Tiling, class Function, class... Parameters>
class tile_step final : public native_step {
  static_assert(sizeof(Function) <= 32'000,
                "weft: the function of tiles holds more than 32,000 bytes; put large "
                "tables in a buffer and pass it with reads(...)");

public:
  tile_step()
      : native_step({.name = "tiles",
                     .form = native_form::kernel,
                     .on_cpu = true,
                     .takes_device_values = true,
                     .tests_predicate = true}) {}

  /// Sets the `narrowing` of the `arguments` after the function.
  static void note_narrowings(std::span<argument_syntax> arguments) {
    operands::template parameters<Function, Block>::template note<runs_on_cpu<Function>, 1, false,
                                                                  is_tile_scalar<Parameters>...>(arguments);
  }

  std::size_t prepare(const native_call& call, bool on_gpu) const override {
    if (!on_gpu && !runs_on_cpu<Function>)
      throw usage_error(not_for_cpu);
    Tiling::check(call.operands.back());
    return 0;
  }

  kernel_launch describe_launch(const native_call& call) const override {
    const Tiling tiling(call.operands.back());
    kernel_launch launch;
    launch.entry = reinterpret_cast<const void*>(&run_tiles<Block, Tiling, operands, Function>);
    launch.block = dim3(Block::threads);
    launch.shared_bytes = operands::shared_bytes;
    tiling.shape_grid(launch);
    launch.add_parameter(call.entry);
    launch.add_parameter(tiling);
    launch.add_parameter(operands_of(call));
    launch.add_parameter(function_of(call));
    return launch;
  }

  void run_on_host([[maybe_unused]] const native_call& call) const override {
    if constexpr (runs_on_cpu<Function>) {
      const auto extents = call.operands.back().as<axes<Block::rank>>();
      std::vector<shared_line> memory(operands::shared_bytes / shared_alignment + 1);
      auto* const shared = reinterpret_cast<std::byte*>(memory.data());
      operands_of(call).read(shared, [&](auto&&... arguments) {
        const axes<Block::rank> counts = count_tiles<Block>(extents);
        std::uint64_t random = call.shuffle_seed;
        visit_order order(counts.product(), random);
        for (index_t turn = 0; turn < counts.product(); ++turn) {
          // All bits set is a NaN or -1, so that reading what no thread wrote shows in the result.
          std::memset(shared, 0xFF, operands::shared_bytes);
          function_of(call)(Block(extents, counts.locate(order.next()), &random), arguments...);
        }
      });
    }
  }

private:
  using operands = tile_operands<std::index_sequence_for<Parameters...>, Parameters...>;

  struct alignas(shared_alignment) shared_line {
    std::byte bytes[shared_alignment];
  };

  static const Function& function_of(const native_call& call) { return call.operands.front().as<Function>(); }
  static operands operands_of(const native_call& call) { return operands(call.operands.data() + 1); }
};

} // namespace weft::detail
