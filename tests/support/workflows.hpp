// What tests of workflows share: the device, the option sets that must all agree, and small helpers.
#pragma once

#include "support/harness.hpp"

#include <weft/weft.hpp>

#include <string>
#include <vector>

namespace weft::testing {

inline device test_device() { return on_gpu() ? gpu() : cpu(); }

struct setting {
  std::string name;
  compile_options options;
};

/// With no PTX nothing is resident, and `one_block` stands for all three teams.
inline bool forces_residence(loop_form form) {
  return form == loop_form::one_block ||
         (may_paste() && (form == loop_form::cluster || form == loop_form::grid));
}

/// The defaults, the passes off, and each form forced. On the CPU, all shuffle their order.
inline std::vector<setting> settings() {
  std::vector<setting> all{
      {.name = "default", .options = {}},
      {.name = "unoptimised", .options = compile_options::unoptimised()},
      {.name = "one block", .options = {.loops = loop_form::one_block}},
      {.name = "cluster", .options = {.loops = loop_form::cluster}},
      {.name = "grid", .options = {.loops = loop_form::grid}},
      {.name = "unrolled", .options = {.loops = loop_form::unrolled, .branches = branch_form::guarded}},
      {.name = "conditional",
       .options = {.loops = loop_form::conditional, .branches = branch_form::conditional}}};
  // Where the host drives, the last is the first again, with batches in turn as in the second.
  if (is_instrumented())
    all.pop_back();
  // Resident kernels use shared memory in the most ways. The other forms mostly launch one kernel again and
  // again.
  if (is_under_racecheck())
    std::erase_if(all, [](const setting& one) { return !forces_residence(one.options.loops); });
  std::uint64_t seed = 0;
  for (setting& one : all)
    one.options.shuffle_seed = ++seed;
  return all;
}

/// Compiles `work` under each setting, and calls `test` with the program.
template <class Test>
void under_each_setting(const flow& work, const Test& test) {
  for (const setting& one : settings()) {
    INFO("options: ", one.name);
    test(compile(test_device(), work, one.options));
  }
}

/// The message of the `usage_error` that compiling `work` throws, after which CUDA must have no error
/// pending.
inline doctest::String refusal(const flow& work, const compile_options& options) {
  try {
    static_cast<void>(compile(test_device(), work, options));
  } catch (const usage_error& refused) {
    if (on_gpu())
      CHECK(cudaGetLastError() == cudaSuccess);
    return refused.what();
  }
  return "accepted";
}

/// The same, which must not depend on the passes.
inline doctest::String refusal(const flow& work) {
  const doctest::String message = refusal(work, {});
  CHECK(message == refusal(work, compile_options::unoptimised()));
  return message;
}

/// `size` values, made by `element(index)`.
template <class T, class Element>
std::vector<T> tabulate(index_t size, const Element& element) {
  std::vector<T> values;
  values.reserve(static_cast<std::size_t>(size));
  for (index_t index = 0; index < size; ++index)
    values.push_back(static_cast<T>(element(index)));
  return values;
}

template <class T>
std::vector<T> iota(index_t size, index_t first = 0) {
  return tabulate<T>(size, [=](index_t index) { return first + index; });
}

/// Sizes that end inside a warp, a batch and a wide tile, on either device.
inline std::vector<index_t> ragged_sizes() {
  return {0, 1, 33, 1000, 5003, on_gpu() && !is_instrumented() ? 5'000'011 : 20'011};
}

} // namespace weft::testing

/// Checks that `expression` throws a `type` whose message holds `words`.
#define CHECK_ERROR(expression, type, words) CHECK_THROWS_WITH_AS(expression, doctest::Contains(words), type)
