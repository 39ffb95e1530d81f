#include "lowering/passes/kernels/native_forms.hpp"

#include "lowering/analysis/queries.hpp"

#include <cstring>

namespace weft::detail {
namespace {

std::optional<node_form> fill_form(const memory_access& filled, const expr& element) {
  const auto* const known = element.as<number_expr>();
  const auto* const object = element.as<object_expr>();
  if ((known == nullptr && object == nullptr) || filled.kind != memory_kind::device)
    return std::nullopt;
  const auto* const bytes =
      static_cast<const std::byte*>(known != nullptr ? &known->bits : object->source->bytes.get());
  const std::size_t size = element.type().size;
  for (const unsigned period : {4U, 2U, 1U}) {
    if (size % period != 0 || filled.begin % period != 0 ||
        std::memcmp(bytes, bytes + period, size - period) != 0)
      continue;
    fill_node made{.memory = filled, .pattern_size = period};
    std::memcpy(&made.pattern, bytes, period);
    return made;
  }
  return std::nullopt;
}

/// Whether the array is all of the memory that it lies within.
bool is_whole(const memory_access& array, const expr& data, index_t extent) {
  return data == address(address_space::absolute, array.begin) &&
         static_cast<std::uint64_t>(extent) * array.element_size == array.end - array.begin;
}

} // namespace

std::optional<node_form> copy_or_fill_form(const ir& program, const node& loop) {
  const auto* const elements = loop.as<parallel_loop>();
  const syntax_kind kind = kind_of(program, loop);
  if (elements == nullptr || elements->steps.size() != 1 || loop.predicate ||
      (kind != syntax_kind::copy && kind != syntax_kind::fill))
    return std::nullopt;
  const index_t extent = known_index(elements->extent).value_or(0);
  const function_call& call = elements->steps.front().call;
  const memory_access& written = call.memory.front();
  if (extent == 0 || !is_whole(written, call.arguments[0], extent))
    return std::nullopt;
  if (kind == syntax_kind::fill)
    return fill_form(written, call.arguments[1]);
  if (!is_whole(call.memory[1], call.arguments[1], extent) || written.begin == call.memory[1].begin)
    return std::nullopt;
  return copy_node{.target = call.arguments[0],
                   .source = call.arguments[1],
                   .bytes = written.end - written.begin,
                   .memory = call.memory};
}

} // namespace weft::detail
