#pragma once

#include "lowering/build/value_builder.hpp"

#include <vector>

namespace weft::detail {

inline constexpr const char* two_failures =
    "it has may_fail(...) twice; give it one message, or split the step";

struct array_use {
  value_ptr source;
  array_place place;
  /// Its place among the step's arguments, from 1.
  std::size_t ordinal;
  /// Whether it has an element for each of the step's.
  bool follows_extent = false;
  /// Those of a `grid_value`.
  std::vector<expr> extents{};
  std::vector<expr> strides{};
  /// That of its elements.
  std::size_t alignment = 1;

  bool fixed() const { return source->kind == value_kind::constant; }
  bool by_element() const { return place.memory.elements.has_value(); }
  /// Its elements, without any gaps between them.
  expr count() const;
};

/// The arguments through which one step reaches memory: its arrays, and the vars that it takes by address.
class step_arrays {
public:
  step_arrays(value_builder& values, const insertion& at) : values_(values), at_(at) {}

  const array_use& add(const argument_syntax& argument, std::size_t ordinal);
  /// Marks the latest as that of a `neighbours`, and fills in its rows.
  void add_stencil(stencil_shape shape);
  const std::vector<array_use>& all() const { return arrays_; }
  std::vector<memory_access> memory() const;

  /// Refuses a written argument that overlaps another, or has the device check where only it can tell.
  void check_overlaps() const;

  enum class direction : std::uint8_t { to_copy, from_copy };

  /// Adds a loop that copies between `used` and the program's own `memory` at `place`, which suits any type.
  void add_copy(const array_use& used, direction way, const expr& place, memory_access memory) const;

private:
  void add_axes(array_use& used, const grid_value& grid) const;
  void check_overlap(const array_use& first, const array_use& second) const;

  value_builder& values_;
  const insertion& at_;
  std::vector<array_use> arrays_;
};

} // namespace weft::detail
