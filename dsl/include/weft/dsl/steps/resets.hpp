#pragma once

#include <weft/dsl/syntax/function_type.hpp>

#include <cstddef>

namespace weft::detail {

/// The functions that give a private array its first contents. They are the library's, since a .cpp file can
/// make one.
struct reset_functions {
  /// The bytes that they take as one element.
  std::size_t unit = 0;
  /// It takes `out`.
  const function_type* clears = nullptr;
  /// It takes `out` and `in`.
  const function_type* copies = nullptr;
};

/// Those with the largest unit that divides `element_size`.
reset_functions resets_for(std::size_t element_size);

} // namespace weft::detail
