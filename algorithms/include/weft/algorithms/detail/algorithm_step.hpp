#pragma once

#include <weft/algorithms/detail/recorder.hpp>
#include <weft/dsl/data/view.hpp>
#include <weft/dsl/function/inspection.hpp>
#include <weft/dsl/steps/arguments.hpp>
#include <weft/dsl/steps/native_expression.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <source_location>
#include <span>
#include <string_view>

namespace weft::detail {

/// A step that records CUB on a GPU, and runs a standard algorithm on the CPU.
class algorithm_step : public native_step {
public:
  algorithm_step(std::string_view name, bool on_cpu, bool allows_overlap)
      : native_step({.name = name,
                     .form = native_form::recording,
                     .on_cpu = on_cpu,
                     .takes_device_values = true,
                     .allows_overlap = allows_overlap}) {}

  std::size_t prepare(const native_call& call, bool on_gpu) const final;
  void record(cudaStream_t stream, const native_call& call) const final;

private:
  /// Throws `usage_error` for what `compile` can see to be wrong.
  virtual void check(const native_call& call) const = 0;
  virtual void enqueue(recorder& gpu, const native_call& call) const = 0;
};

/// Whether `compile` knows the place and size of this array.
bool is_fixed(const argument_syntax& array);
index_t capacity_of(const argument_syntax& array);

/// Throws with `rule` if both arrays are fixed, and `first` does not have `surplus` more elements.
void check_sizes(const placed_operand& first, const placed_operand& second, index_t surplus,
                 std::string_view rule);

[[noreturn]] void refuse_narrow_counts(index_t samples);
[[noreturn]] void refuse_narrow_selection(index_t elements);

bool overlap(std::span<const std::byte> first, std::span<const std::byte> second);

/// A function of some `Elements` as an operand, where `compile` can see what memory it reaches.
template <class... Elements, class Function>
typed_argument<void> function_argument(const Function& function) {
  static_assert(std::is_class_v<Function>,
                "weft: a function's address means nothing on the device; wrap the call in a WEFT_FN lambda");
  typed_argument<void> made{make_argument(constant(function))};
  made.content.inspected = &inspection_of<Function, const Elements&...>();
  return made;
}

/// A `Step` over `arguments`. A step that can fail makes those after it test for that, so `may_fail(message)`
/// follows them only if `can_fail`.
template <class Step, class... Arguments>
auto make_algorithm(bool can_fail, std::string_view message, std::source_location location,
                    const Arguments&... arguments) {
  const auto runner = std::make_shared<const Step>();
  return can_fail ? detail::make_native(runner, location, arguments..., weft::may_fail(message, location))
                  : detail::make_native(runner, location, arguments...);
}

/// Fails a step from `make_algorithm` that can fail.
class failure_flag {
public:
  explicit failure_flag(const native_call& call)
      : flag_(static_cast<std::uint64_t*>(call.operands.back().on_device)) {}

  WEFT_DETAIL_INLINE void raise() const { *flag_ = 1; }

private:
  std::uint64_t* flag_;
};

} // namespace weft::detail
