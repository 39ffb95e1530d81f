// Takes any bytes as a fat binary or as PTX, through everything that reads a program's own device code.
#pragma once

#include "lowering/snippets/snippet_library.hpp"

#include <weft/dsl/function/parameters.hpp>

#include <array>
#include <limits>

namespace weft::testing {

/// Reads every snippet of `module` as if its function took a few usual arguments. Returns how many it could.
inline int read_snippets(const detail::ptx_module& module) {
  using namespace detail;
  static constexpr std::array parameters{describe(element_output<int>{}), describe(position_input{}),
                                         describe(whole_array<const int>{})};
  const function_type function{
      .parameters = parameters.data(), .parameter_count = parameters.size(), .result = data_type_of<int>()};
  int read = 0;
  for (const auto& [name, code] : module.functions)
    read += read_snippet(module, name, function) ? 1 : 0;
  return read;
}

inline int read_as_fat_binary(std::span<const std::byte> bytes) {
  constexpr int newest = std::numeric_limits<int>::max();
  const auto chosen = detail::choose_module(bytes, {.version = newest, .architecture = newest});
  const auto* const module = std::get_if<detail::ptx_module>(&chosen);
  return module != nullptr ? read_snippets(*module) : 0;
}

inline int read_as_ptx(std::string_view text) {
  const std::optional<detail::ptx_module> module = detail::read_module(text);
  return module ? read_snippets(*module) : 0;
}

} // namespace weft::testing
