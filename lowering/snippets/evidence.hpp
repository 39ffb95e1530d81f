#pragma once

#include "lowering/snippets/snippet_source.hpp"

#include <weft/dsl/syntax/function_type.hpp>

#include <compare>
#include <span>

namespace weft::detail {

/// Where a function gets a pointer that is none of its declared arguments.
struct pointer_source {
  enum class holder : std::uint8_t { closure, scalar, variable };
  holder held_by = holder::closure;
  /// The scalar's number among the arguments, or the variable's in `snippet_source::variables`.
  std::size_t index = 0;
  /// In bytes, within the function object or the scalar.
  std::size_t offset = 0;

  friend auto operator<=>(const pointer_source&, const pointer_source&) = default;
};

/// What a function's PTX shows. Its own stack, constant tables, `printf` and `assert` do not count as memory.
struct evidence {
  /// For each pointer that it loads or stores through, whether it stores.
  std::map<pointer_source, bool> pointers;
  /// Whether it loads or stores at an address whose source does not show.
  bool reaches_unknown = false;
  bool writes_unknown = false;
  /// Whether it leaves the address of an argument where later steps can find it.
  bool keeps_address = false;
  /// Whether it treats what is on its stack as lasting memory, which an element that it takes by reference is
  /// not.
  bool mistakes_stack = false;
  /// Whether it has an instruction that works only on global memory, so that none of its arrays can be in
  /// shared.
  bool needs_global = false;
  /// Whether two threads could get different results from the same arguments, or it has an effect.
  bool varies = false;
  bool uses_warp = false;
  /// Whether it waits for lanes that it has not seen to be active.
  bool needs_whole_warp = false;
  /// Whether it has a loop that loads from memory, other than one of the maths library's.
  bool loads_in_loop = false;
  /// Whether it has a loop, a call or an atomic, so that its time does not follow from its length.
  bool is_irregular = false;
  int instructions = 0;
};

evidence examine_source(const snippet_source& source, std::span<const parameter_type> parameters);

} // namespace weft::detail
