#pragma once

#include <weft/dsl/function/stage.hpp>
#include <weft/dsl/function/warp.hpp>

// A reduction by row or by column. Several threads share each line of the matrix, and their totals are a
// narrower matrix, which the same function then reduces. Neighbouring threads always take neighbouring
// elements.
namespace weft::detail {

template <bool ByRow>
WEFT_DETAIL_INLINE grid_index place_on_line(index_t line, index_t member, index_t lines, index_t length) {
  return ByRow ? grid_index{.index = line * length + member, .row = line, .column = member}
               : grid_index{.index = member * lines + line, .row = member, .column = line};
}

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
    for (index_t turn = 0; turn < count; ++turn)
      total = combine(total, combine.part(place_on_line<ByRow>(line, first + turn * parts, lines, length),
                                          misfit, arguments...));
    result = total;
  }
};

/// All in one stage, with a warp for each line.
template <bool ByRow, class T, class Combine, class Function, class... Parameters>
struct warp_line_stage {
  using functions = reduction_functions<T, Combine, Function, Parameters...>;
  using operation = stage_call<warp_line_stage, anywhere<Parameters>..., whole_array<T>, position_input,
                               scalar_input<index_t>, scalar_input<T>, misfit_input>;
  static constexpr bool runs_on_cpu = functions::runs_on_cpu;
  static constexpr int loads_in_flight = sizeof(T) <= 8 ? 16 : 2;

  functions combine;

  WEFT_DETAIL_INLINE void operator()(received<anywhere<Parameters>>... arguments, span<T> results,
                                     index_t position, index_t length, const T& identity,
                                     const failure_place& misfit) const {
    const warp lanes(position);
    if (lanes.is_idle())
      return;
    const index_t line = lanes.number();
    const auto lines = static_cast<index_t>(results.size());
    per_lane<T> totals;
    lanes.each_lane([&](int lane) {
      const index_t count = (length - lane + warp_width - 1) / warp_width;
      T total = identity;
      WEFT_DETAIL_UNROLLED_BY(loads_in_flight)
      for (index_t turn = 0; turn < count; ++turn)
        total =
            combine(total, combine.part(place_on_line<ByRow>(line, lane + turn * warp_width, lines, length),
                                        misfit, arguments...));
      totals[lane] = total;
    });
    lanes.fold(totals, combine);
    lanes.each_lane([&](int lane) {
      if (lane == 0)
        results.data()[line] = totals[lane];
    });
  }
};

} // namespace weft::detail
