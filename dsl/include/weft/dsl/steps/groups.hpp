#pragma once

#include <weft/dsl/steps/call_step.hpp>
#include <weft/dsl/steps/line_stage.hpp>
#include <weft/dsl/steps/segment_stages.hpp>

#include <type_traits>
#include <utility>

// Targets that give a reduction one result for each group of its elements.
namespace weft {
namespace detail {

template <class T>
struct grouped_target {
  static_assert(
      !std::is_const_v<T>,
      "weft: this array is const, so a step cannot write to it; view it through a non-const pointer");
  using value_type = T;

  array_ref<T> results;
};

template <class T, bool ByRow>
struct line_target : grouped_target<T> {
  template <class Combine, class Function, class... Parameters>
  syntax_ptr make_step(argument_list arguments, const Combine& combine, const Function& function,
                       parameter_list<Parameters...> /*all*/) const {
    using first = line_stage<ByRow, T, Combine, Function, Parameters...>;
    using later = line_stage<ByRow, T, Combine, pass_through, element_input<T>>;
    using whole = warp_line_stage<ByRow, T, Combine, Function, Parameters...>;
    return make_staged_step(syntax_kind::reduce, std::move(arguments), value_of(this->results),
                            make_stage(first{{.op = {combine}, .function = {function}}}),
                            {.by = ByRow ? grouping::rows : grouping::columns,
                             .later = {make_stage(later{{.op = {combine}, .function = {}}}),
                                       make_stage(whole{{.op = {combine}, .function = {function}}})}});
  }
};

template <class T, class Offset>
struct segment_target : grouped_target<T> {
  static_assert(whole_number<Offset>, "weft: the offsets of segments must be integers");

  array_ref<const Offset> offsets;

  template <class Combine, class Function, class... Parameters>
  syntax_ptr make_step(argument_list arguments, const Combine& combine, const Function& function,
                       parameter_list<Parameters...> /*all*/) const {
    using first = segment_pieces<Offset, T, Combine, Function, Parameters...>;
    return make_staged_step(
        syntax_kind::reduce, std::move(arguments), value_of(this->results),
        make_stage(first{{.op = {combine}, .function = {function}}}),
        {.by = grouping::segments,
         .later = {make_stage(segment_runs<T, Combine>{{.op = {combine}, .function = {}}}),
                   make_stage(segment_totals<Offset, T, Combine>{{.op = {combine}, .function = {}}})},
         .offsets = value_of(offsets)});
  }
};

} // namespace detail

/// As the target of a reduction under `over(rows, columns)`: `results[i]` gets the total of row `i`.
template <class T>
detail::line_target<T, true> by_row(const array_ref<T>& results) {
  return {{results}};
}

/// The same for each column.
template <class T>
detail::line_target<T, false> by_column(const array_ref<T>& results) {
  return {{results}};
}

/// As the target of a reduction: `results[i]` gets the total of the elements from `offsets[i]` to just before
/// `offsets[i + 1]`. Offsets that decrease or leave the extent are a `device_error`.
template <class T, class Offset>
detail::segment_target<T, std::remove_const_t<Offset>> by_segment(const array_ref<T>& results,
                                                                  const array_ref<Offset>& offsets) {
  return {{results}, offsets};
}

} // namespace weft
