#include <weft/dsl/steps/copy.hpp>
#include <weft/dsl/steps/resets.hpp>

#include <algorithm>
#include <array>
#include <cstdint>

namespace weft::detail {
namespace {

template <class Word, int Count>
struct reset_unit {
  Word words[Count];
};

struct clear_unit {
  static constexpr bool runs_on_cpu = true;

  template <class T>
  WEFT_DETAIL_INLINE void operator()(T& target) const {
    target = T{};
  }
};

template <class Unit>
reset_functions resets_of() {
  return {.unit = sizeof(Unit),
          .clears = &function_of<element_call<clear_unit, element_output<Unit>>>(),
          .copies = &function_of<element_call<overwrite, element_output<Unit>, element_input<Unit>>>()};
}

} // namespace

reset_functions resets_for(std::size_t element_size) {
  // An array can stay in registers only if all its steps take elements of one size.
  static const std::array all{resets_of<reset_unit<std::uint64_t, 4>>(),
                              resets_of<reset_unit<std::uint64_t, 3>>(),
                              resets_of<reset_unit<std::uint64_t, 2>>(),
                              resets_of<reset_unit<std::uint32_t, 3>>(),
                              resets_of<std::uint64_t>(),
                              resets_of<std::uint32_t>(),
                              resets_of<std::uint16_t>(),
                              resets_of<std::uint8_t>()};
  return *std::ranges::find_if(all, [&](const reset_functions& one) { return element_size % one.unit == 0; });
}

} // namespace weft::detail
