#pragma once

#include <weft/dsl/function/stage.hpp>
#include <weft/dsl/tiles/tile_step.hpp>
#include <weft/dsl/tiles/tile_team.hpp>

#include <bit>
#include <cstring>
#include <utility>

// A `tiles` as part of a resident kernel: a step with an element for each thread of each tile.
namespace weft::detail {

/// What the stage takes for an argument, and how it gives that to the function.
template <class Parameter>
struct pasted_operand {
  using parameter = Parameter;

  static WEFT_DETAIL_INLINE received<Parameter> get(received<Parameter> given, std::byte* /*shared*/) {
    return given; // NOLINT(bugprone-return-const-ref-from-parameter): it outlives the call.
  }
};

template <class T>
struct pasted_operand<literal_input<T>> : pasted_operand<scalar_input<T>> {};

template <class T>
struct pasted_operand<shared_input<T>> {
  using parameter = scalar_input<std::byte>;

  static WEFT_DETAIL_INLINE T& get(std::byte /*unused*/, std::byte* shared) {
    return *reinterpret_cast<T*>(shared);
  }
};

template <class Block, class Function, class Indices, class... Parameters>
struct tile_stage;

template <class Block, class Function, std::size_t... Index, class... Parameters>
struct tile_stage<Block, Function, std::index_sequence<Index...>, Parameters...> {
  using operands = tile_operands<std::index_sequence<Index...>, Parameters...>;
  using operation = effect_call<tile_stage, typename pasted_operand<Parameters>::parameter...,
                                scalar_input<axes<Block::rank>>, position_input, tile_input>;
  static constexpr bool runs_on_cpu = weft::runs_on_cpu<Function>;
  static constexpr std::size_t totals_offset = round_up(operands::shared_bytes, max_alignment);
  static constexpr std::size_t bytes = totals_offset + Block::threads / warp_width * tile_total_bytes;

  /// Tiles of any such sizes divide the largest among them.
  static constexpr bool is_possible = Block::threads >= warp_width &&
                                      std::has_single_bit(unsigned{Block::threads}) &&
                                      ((shared_need_of<Parameters>.alignment <= max_alignment) && ...);

  Function function;

  WEFT_DETAIL_INLINE void operator()(received<typename pasted_operand<Parameters>::parameter>... arguments,
                                     const axes<Block::rank>& extents, index_t position,
                                     const tile_place& place) const {
    const auto tile = static_cast<index_t>(static_cast<std::uint64_t>(position) / Block::threads);
    const auto thread = static_cast<int>(position & (Block::threads - 1));
    const axes<Block::rank> indices = count_tiles<Block>(extents).locate(tile);
#ifdef __CUDA_ARCH__
    const auto part = static_cast<std::uint32_t>(static_cast<std::uint64_t>(tile) % place.tiles_in_block);
    std::byte* const shared = place.shared + part * bytes;
    const Block block(extents, indices, nullptr,
                      {.is_pasted = true,
                       .thread = thread,
                       .barrier = static_cast<int>(part) + 1,
                       .totals = shared + totals_offset});
#else
    if (thread != 0)
      return;
    std::byte* const shared = place.shared;
    // As in the step's own kernel.
    std::memset(shared, 0xFF, operands::shared_bytes);
    std::uint64_t random = place.shuffle_seed * (2 * static_cast<std::uint64_t>(tile) + 1);
    const Block block(extents, indices, &random);
#endif
    // The step's own kernel reports a function that does not fit.
    if constexpr (operands::template suit<Function, Block>)
      function(block,
               pasted_operand<Parameters>::get(arguments, shared + shared_offset<Index, Parameters...>)...);
  }
};

/// `native` with a generated form, if its tiles allow one.
template <class Block, class Function, class... Parameters>
syntax_ptr with_tile_stage(const syntax_ptr& native, const Function& function) {
  using stage = tile_stage<Block, Function, std::index_sequence_for<Parameters...>, Parameters...>;
  if constexpr (stage::is_possible) {
    staging_syntax staging{
        .by = grouping::tiles, .later = {}, .tile_threads = Block::threads, .tile_bytes = stage::bytes};
    for (int axis = 0; axis < Block::rank; ++axis)
      staging.tile_sizes.push_back(Block::shape::size(axis));
    return with_stages(native, make_stage(stage{function}), std::move(staging));
  } else {
    return native;
  }
}

} // namespace weft::detail
