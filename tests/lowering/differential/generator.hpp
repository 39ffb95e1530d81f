#pragma once

#include "lowering/differential/script.hpp"

namespace weft::differential {

struct size_class {
  /// How often it is drawn, relative to the others.
  word weight;
  word smallest;
  word largest;
};

struct profile {
  std::vector<size_class> sizes;
  /// Without addresses that the device works out, even a broken plan stays inside its arrays.
  bool device_addresses = true;
};

/// Only arrays up to this size are pinned, since a GPU reaches host memory slowly.
inline constexpr word largest_pinned_array = 8192;

/// A program that `compile` must accept, and that ends. A seed gives the same one on every machine.
script generate(std::uint64_t seed, const profile& wanted);

state initial_state(const script& program);

} // namespace weft::differential
