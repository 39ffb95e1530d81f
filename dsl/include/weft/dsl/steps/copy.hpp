#pragma once

#include <weft/dsl/steps/assign.hpp>
#include <weft/dsl/steps/call_step.hpp>

#include <source_location>
#include <type_traits>

namespace weft {
namespace detail {

struct overwrite {
  static constexpr bool runs_on_cpu = true;

  template <class T>
  WEFT_DETAIL_INLINE void operator()(T& target, const T& source) const {
    target = source;
  }
};

struct exchange {
  static constexpr bool runs_on_cpu = true;

  template <class T>
  WEFT_DETAIL_INLINE void operator()(T& left, T& right) const {
    const T held = left;
    left = right;
    right = held;
  }
};

} // namespace detail

/// Copies `source` to `target`, which has as many elements. Either may be host memory.
template <detail::has_elements Source, detail::has_elements Target>
auto copy(const Source& source, const Target& target,
          std::source_location location = std::source_location::current()) {
  using namespace detail;
  static_assert(std::is_same_v<typename Source::value_type, typename Target::value_type>,
                "weft: copy needs arrays of one element type; convert with each(in(a), out(b), f)");
  return call_step<element_call>(syntax_kind::copy, make_invocation(overwrite{}, weft::out(target, location),
                                                                    weft::in(source, location)));
}

/// Sets every element of `target` to the value of `source`.
template <detail::has_elements Target, scalar_like Source>
detail::step fill(const Target& target, const Source& source,
                  std::source_location location = std::source_location::current()) {
  using namespace detail;
  return call_step<element_call>(syntax_kind::fill,
                                 make_invocation(overwrite{}, weft::out(target, location),
                                                 argument_as<typename Target::value_type>(source)));
}

/// Exchanges the contents of two arrays of one size. Their addresses do not change.
template <detail::has_elements First, detail::has_elements Second>
auto flip(const First& first, const Second& second,
          std::source_location location = std::source_location::current()) {
  using namespace detail;
  static_assert(std::is_same_v<typename First::value_type, typename Second::value_type>,
                "weft: flip needs arrays of one element type");
  return call_step<element_call>(syntax_kind::flip, make_invocation(exchange{}, weft::inout(first, location),
                                                                    weft::inout(second, location)));
}

} // namespace weft
