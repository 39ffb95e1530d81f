// The device code of the tests in this directory.
#pragma once

#include "support/workflows.hpp"

#include <cstddef>
#include <vector>

namespace weft::testing {

/// Both settings that every fault must be tried under.
inline std::vector<setting> passes_on_and_off() {
  return {{.name = "passes on", .options = {}},
          {.name = "passes off", .options = compile_options::unoptimised()}};
}

flow add_to_all(const array_ref<int>& target, int amount);
/// `to[i] = from[i + 1] + 1`, around the end. Neighbouring steps of this kind need a barrier.
flow shift_and_add(const array_ref<int>& to, const array_ref<int>& from);
flow add_to_var(const var<int>& target, int amount);
flow fail_unless(const var<int>& condition);
flow copy_all(const array_ref<int>& from, const array_ref<int>& to);
/// Sets `target` to the last entry of a table of `Bytes` in the step's function, which is 1.
template <std::size_t Bytes>
flow read_own_table(const var<int>& target);
/// A kernel that asks for `bytes` of scratch.
flow use_scratch(std::size_t bytes);
flow write_through_bad_pointer();

/// A step or construct of each kind that makes CUDA calls of its own. It sets `total` to `every_kind_total`,
/// given 1,000 `numbers`.
flow every_kind(const array_ref<int>& numbers, const var<int>& total);
inline constexpr int every_kind_total = 7006;

} // namespace weft::testing
