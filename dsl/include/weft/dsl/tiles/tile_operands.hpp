#pragma once

#include <weft/dsl/function/calling.hpp>
#include <weft/dsl/syntax/native_step.hpp>

#include <cstddef>
#include <type_traits>
#include <utility>

// How each argument of `tiles` gets from its operand, through the kernel's parameters, to the function.
namespace weft::detail {

template <class T>
struct shared_input {};

/// A scalar that the host knows. Left among the kernel's parameters, it needs no register.
template <class T>
struct literal_input {};

template <class Parameter>
inline constexpr bool is_tile_scalar = false;
template <class T>
inline constexpr bool is_tile_scalar<scalar_input<T>> = true;
template <class T>
inline constexpr bool is_tile_scalar<literal_input<T>> = true;

inline constexpr std::size_t shared_alignment = 128;

template <class Parameter>
struct tile_operand;

template <class T>
struct tile_operand<literal_input<T>> {
  using received = const T&;
  T held;

  explicit tile_operand(const placed_operand& source) : held(source.as<T>()) {}
  WEFT_DETAIL_INLINE const T& get(std::byte* /*shared*/) const { return held; }
};

template <class T>
struct tile_operand<scalar_input<T>> {
  using received = const T&;
  device_operand<T> held;

  explicit tile_operand(const placed_operand& source) : held(source) {}
  WEFT_DETAIL_INLINE T get(std::byte* /*shared*/) const { return held.get(); }
};

template <class T>
struct tile_operand<whole_array<T>> {
  using received = const span<T>&;
  const raw_array* place;
  raw_array known{};

  explicit tile_operand(const placed_operand& source)
      : place(static_cast<const raw_array*>(source.on_device)) {
    if (source.known != nullptr)
      known = source.as<raw_array>();
  }

  WEFT_DETAIL_INLINE span<T> get(std::byte* /*shared*/) const {
    raw_array all = place != nullptr ? *place : known; // NOLINT(misc-const-correctness): the GPU changes it.
#ifdef __CUDA_ARCH__
    // Only what derives from a pointer parameter counts as global memory after a choice between two arrays.
    // Other pointers might alias shared memory, so that each load would wait for the store before it.
    all.data = static_cast<std::byte*>(known.data) +
               (reinterpret_cast<std::intptr_t>(all.data) - reinterpret_cast<std::intptr_t>(known.data));
#endif
    return {static_cast<T*>(all.data), static_cast<std::size_t>(all.size)};
  }
};

template <class T>
struct tile_operand<scalar_reference<T>> : tile_operand<whole_array<T>> {
  using received = T&;
  using tile_operand<whole_array<T>>::tile_operand;

  WEFT_DETAIL_INLINE T& get(std::byte* shared) const {
    return *tile_operand<whole_array<T>>::get(shared).data();
  }
};

template <>
struct tile_operand<failure_input> {
  using received = const failure&;
  std::uint64_t* reporter;

  explicit tile_operand(const placed_operand& source)
      : reporter(static_cast<std::uint64_t*>(source.on_device)) {}
  WEFT_DETAIL_INLINE failure get(std::byte* /*shared*/) const { return {*reporter, 1}; }
};

template <class T>
struct tile_operand<shared_input<T>> {
  using received = T&;
  /// Compilers for the host and the device need not lay out empty members alike.
  std::byte unused{};

  explicit tile_operand(const placed_operand& /*source*/) {}
  static WEFT_DETAIL_INLINE T& get(std::byte* shared) { return *reinterpret_cast<T*>(shared); }
};

struct shared_need {
  std::size_t size = 0;
  std::size_t alignment = 1;
};

template <class Parameter>
inline constexpr shared_need shared_need_of{};
template <class T>
inline constexpr shared_need shared_need_of<shared_input<T>>{.size = sizeof(T), .alignment = alignof(T)};

/// Where the shared memory of parameter `index` starts or, past the last, where all of it ends.
template <class... Parameters>
constexpr std::size_t place_shared(std::size_t index) {
  constexpr shared_need needs[] = {shared_need_of<Parameters>..., {}};
  std::size_t offset = 0;
  for (std::size_t before = 0; before < index; ++before) {
    const std::size_t alignment = needs[before + 1].alignment;
    offset = (offset + needs[before].size + alignment - 1) / alignment * alignment;
  }
  return offset;
}

template <std::size_t Index, class... Parameters>
inline constexpr std::size_t shared_offset = place_shared<Parameters...>(Index);

template <std::size_t Index, class Parameter>
struct numbered_operand {
  tile_operand<Parameter> operand;
};

template <class Indices, class... Parameters>
struct tile_operands;

template <std::size_t... Index, class... Parameters>
// NOLINTNEXTLINE(misc-multiple-inheritance): it is a tuple that a kernel can take.
struct tile_operands<std::index_sequence<Index...>, Parameters...> : numbered_operand<Index, Parameters>... {
  static constexpr std::size_t shared_bytes = shared_offset<sizeof...(Index), Parameters...>;

  explicit tile_operands([[maybe_unused]] const placed_operand* first)
      : numbered_operand<Index, Parameters>{tile_operand<Parameters>(first[Index])}... {}

  /// Calls `use` with what the function receives for each argument. `use` may be for one device only.
#pragma nv_exec_check_disable
  template <class Use>
  WEFT_DETAIL_INLINE void read([[maybe_unused]] std::byte* shared, const Use& use) const {
    use(static_cast<const numbered_operand<Index, Parameters>&>(*this).operand.get(
        shared + shared_offset<Index, Parameters...>)...);
  }

  template <class Parameter>
  using passed = typename tile_operand<Parameter>::received;

  template <class Function, class Block>
  static constexpr bool suit = takes<Function, const Block&, passed<Parameters>...>;

  template <class Function, class Block>
  using parameters = parameters_of<Function, const Block&, passed<Parameters>...>;

  template <class Function, class Block>
  static constexpr bool arrive_whole =
      parameters<Function, Block>::template check<false, is_tile_scalar<Parameters>...>(
          std::index_sequence_for<Block, Parameters...>{});

  /// Whether the function would write to a copy of argument `Output`. Arrays are never copied.
  template <class Function, class Block, std::size_t Output, class Argument>
  static constexpr bool copied =
      is_output<Argument> && !std::is_array_v<std::remove_reference_t<Argument>> &&
      takes<Function, const Block&,
            std::conditional_t<Index == Output, std::remove_reference_t<passed<Parameters>>,
                               passed<Parameters>>...>;

  template <class Function, class Block>
  static constexpr bool lose_writes = (copied<Function, Block, Index, passed<Parameters>> || ...);
};

} // namespace weft::detail
