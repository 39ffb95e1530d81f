#pragma once

#include "lowering/value_lowering.hpp"

#include <vector>

namespace weft::detail {

inline constexpr const char* two_failures =
    "it has may_fail(...) twice; give it one message, or split the step";

struct array_use {
  value_ptr source;
  argument place;
  memory_access memory;
  /// Its place among the step's arguments, from 1.
  std::size_t ordinal;

  bool fixed() const { return place.constant != nullptr; }
  bool by_element() const { return memory.element_view != 0; }
};

/// The arguments through which one step reaches memory: its arrays, and the vars that it takes by address.
class step_arrays {
public:
  step_arrays(ir& program, value_lowering& values, const insertion& at)
      : program_(program), values_(values), at_(at) {}

  const array_use& add(const operand& given, std::size_t ordinal);
  const std::vector<array_use>& all() const { return arrays_; }
  std::vector<memory_access> memory() const;

  /// Refuses a written argument that overlaps another, or has the device check where only it can tell.
  void check_overlaps() const;

private:
  void check_overlap(const array_use& first, const array_use& second) const;

  ir& program_;
  value_lowering& values_;
  const insertion& at_;
  std::vector<array_use> arrays_;
};

} // namespace weft::detail
