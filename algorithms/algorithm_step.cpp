#include <weft/algorithms/detail/algorithm_step.hpp>
#include <weft/dsl/core/errors.hpp>

#include <fmt/format.h>

#include <cstdint>
#include <string>

namespace weft::detail {

std::size_t algorithm_step::prepare(const native_call& call, bool on_gpu) const {
  check(call);
  if (!on_gpu)
    return 0;
  recorder measuring(traits.name);
  enqueue(measuring, call);
  return measuring.used();
}

void algorithm_step::record(cudaStream_t stream, const native_call& call) const {
  recorder recording(traits.name, stream, {call.scratch, call.scratch_size});
  enqueue(recording, call);
}

bool is_fixed(const argument_syntax& array) { return array.content.source->kind == value_kind::constant; }

index_t capacity_of(const argument_syntax& array) { return array.content.source->capacity; }

void check_sizes(const placed_operand& first, const placed_operand& second, index_t surplus,
                 std::string_view rule) {
  if (first.known != nullptr && second.known != nullptr && first.capacity != second.capacity + surplus)
    throw usage_error(
        fmt::format("its arrays have {} and {} elements; {}", first.capacity, second.capacity, rule));
}

void refuse_narrow_counts(index_t samples) {
  throw usage_error(fmt::format("it can count {} samples in one bin, which is more than its counts can hold; "
                                "count in a buffer<index_t>",
                                samples));
}

void refuse_narrow_selection(index_t elements) {
  throw usage_error(fmt::format(
      "it can select {} elements, which is more than its count can hold; count in a var<index_t>", elements));
}

bool overlap(std::span<const std::byte> first, std::span<const std::byte> second) {
  const auto first_start = reinterpret_cast<std::uintptr_t>(first.data());
  const auto second_start = reinterpret_cast<std::uintptr_t>(second.data());
  return first_start < second_start + second.size() && second_start < first_start + first.size();
}

} // namespace weft::detail
