#pragma once

#include <weft/dsl/function/inspection.hpp>
#include <weft/dsl/steps/call_step.hpp>
#include <weft/dsl/steps/native_expression.hpp>
#include <weft/dsl/tiles/tile_block.hpp>

#ifdef __CUDACC__
#include <weft/dsl/tiles/tile_stage.hpp>
#endif

#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>

namespace weft {
namespace detail {

template <class T>
struct shared_input;
template <class T>
struct literal_input;

template <class T>
struct shared_argument {
  static_assert(
      std::is_trivially_copyable_v<T> && !std::is_const_v<T> && alignof(T) <= 128,
      "weft: shared_memory holds a trivially copyable, non-const type aligned to at most 128 bytes");
};

template <class Parameter>
inline constexpr bool is_per_element = depends_on_position<Parameter> || std::is_void_v<Parameter>;
template <class T>
inline constexpr bool is_per_element<sums_input<T>> = true;

template <class T>
typed_argument<shared_input<T>> to_tile_argument(const shared_argument<T>& /*given*/) {
  return {make_argument(constant(std::byte{}))};
}

template <class Given>
auto to_tile_argument(const Given& given) {
  auto argument = detail::to_argument(given);
  static_assert(!is_per_element<typename decltype(argument)::parameter>,
                "weft: tiles has no single element; pass arrays with reads, writes or updates, and take "
                "positions from the tile_block");
  static_assert(!composite<typename decltype(argument)::parameter>,
                "weft: tiles takes plain arrays, and no draws; pass an array with axes as u.flat()");
  if constexpr (is_argument<Given> && !std::is_arithmetic_v<Given>)
    return argument;
  else
    return typed_argument<literal_input<Given>>{std::move(argument.content)};
}

inline bool is_array_argument(const argument_syntax& given) {
  return given.content.source && given.content.source->element_size != 0;
}

template <class Block, bool OnDevice, class Function, class... Arguments>
auto make_tiles([[maybe_unused]] const tile_cover<Block, OnDevice>& cover,
                [[maybe_unused]] const Function& function, [[maybe_unused]] const Arguments&... arguments) {
  static_assert(!is_argument<Function> && std::is_class_v<Function>,
                "weft: the last argument of tiles must be a lambda or a function object");
#ifdef __CUDACC__
  using tiling = std::conditional_t<OnDevice, strided_tiling<Block>, fixed_tiling<Block>>;
  using runner = tile_step<Block, tiling, Function, typename Arguments::parameter...>;
  std::vector<argument_syntax> all{make_argument(constant(function)), arguments.content...,
                                   make_argument(cover.extents)};
  all.front().inspected = &inspection_of<Function, const Block&,
                                         typename tile_operand<typename Arguments::parameter>::received...>();
  runner::note_narrowings(std::span(all).subspan(1));
  const native_expression made(with_tile_stage<Block, Function, typename Arguments::parameter...>(
      make_native_step(std::make_shared<const runner>(), std::move(all), cover.location), function));
  // A step that declares no array can only have an effect on memory that it does not declare.
  return (is_array_argument(arguments.content) || ...) ? made : made.opaque();
#else
  static_assert(never<Function>,
                "weft: tiles has device code, so nvcc must compile it; move it to a .cu file "
                "and return it from there as a weft::flow");
  return native_expression(nullptr);
#endif
}

template <class Cover, class Tuple, std::size_t... Index>
auto function_first(const Cover& cover, const Tuple& all, std::index_sequence<Index...> /*leading*/) {
  return detail::make_tiles(cover, std::get<sizeof...(Index)>(all),
                            detail::to_tile_argument(std::get<Index>(all))...);
}

} // namespace detail

/// An argument of `tiles`. The function receives a `T&` in the block's shared memory, not initialised.
template <class T>
inline constexpr detail::shared_argument<T> shared_memory{};

/// `tiles(Block::over(extents...), arguments..., f)` covers the extents with tiles, and calls `f` once for
/// each, in no set order, with a `tile_block` and then the arguments. `f` works in phases. What it does
/// between them, every thread does alike: that code writes no memory, and uses `broadcast` to read
/// what phases write.
template <class Block, bool OnDevice, class... Arguments>
detail::native_expression tiles(const detail::tile_cover<Block, OnDevice>& cover,
                                const Arguments&... arguments) {
  static_assert(sizeof...(Arguments) > 0, "weft: the last argument of tiles must be the function to run");
  return detail::function_first(cover, std::tie(arguments...),
                                std::make_index_sequence<sizeof...(Arguments) - 1>{});
}

} // namespace weft
