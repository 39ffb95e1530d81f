#pragma once

#include <weft/dsl/function/stage.hpp>

// A reduction by row or by column. Several threads share each line of the matrix, and their totals are a
// narrower matrix, which the same function then reduces. Neighbouring threads always take neighbouring
// elements.
namespace weft::detail {

template <bool ByRow, class T, class Combine, class Function, class... Parameters>
struct line_stage {
  using functions = reduction_functions<T, Combine, Function, Parameters...>;
  using operation = stage_call<line_stage, anywhere<Parameters>..., element_output<T>, position_input,
                               scalar_input<index_t>, scalar_input<index_t>, scalar_input<index_t>,
                               scalar_input<T>, misfit_input>;
  static constexpr bool runs_on_cpu = functions::runs_on_cpu;
  static constexpr int loads_in_flight = functions::passes_through && sizeof(T) <= 8 ? 16 : 4;

  functions combine;

  /// There are `lines` of `length` elements, and each is shared by `parts` threads.
  WEFT_DETAIL_INLINE void operator()(received<anywhere<Parameters>>... arguments, T& result, index_t position,
                                     index_t lines, index_t length, index_t parts, const T& identity,
                                     const failure_place& misfit) const {
    const index_t line = ByRow ? position / parts : position % lines;
    const index_t first = ByRow ? position % parts : position / lines;
    const index_t count = (length - first + parts - 1) / parts;
    T total = identity;
    WEFT_DETAIL_UNROLLED_BY(loads_in_flight)
    for (index_t turn = 0; turn < count; ++turn) {
      const index_t member = first + turn * parts;
      const grid_index place =
          ByRow ? grid_index{.index = line * length + member, .row = line, .column = member}
                : grid_index{.index = member * lines + line, .row = member, .column = line};
      total = combine(total, combine.part(place, misfit, arguments...));
    }
    result = total;
  }
};

} // namespace weft::detail
