#include "lowering/build/integer_checks.hpp"
#include "lowering/build/steps.hpp"

#include <weft/dsl/core/errors.hpp>
#include <weft/dsl/syntax/native_step.hpp>

#include <fmt/format.h>
#include <range/v3/algorithm/any_of.hpp>
#include <range/v3/algorithm/contains.hpp>

#include <map>

namespace weft::detail {
namespace {

/// A native step reads a constant where the host keeps it, whatever its type.
expr held_by_host(const value_ptr& source) {
  return expr({.type = source->type, .form = object_expr{source}});
}

class native_step_builder {
public:
  native_step_builder(value_builder& values, const syntax& step, const insertion& at)
      : values_(values), step_(step), at_(at) {}

  void run() {
    if (!values_.device().is_gpu() && !traits_.on_cpu)
      fail("it runs only on a GPU; for cpu(), write the step with each(...) or tiles(...)");
    const std::size_t first = at_.out.size();
    for (const argument_syntax& given : step_.arguments)
      add_argument(given);
    if (!traits_.allows_overlap)
      arrays_.check_overlaps();
    for (node& setter : std::span(at_.out).subspan(first)) {
      setter.unguarded = step_.unguarded && setter.is<assign_node>();
      setter.shares = setter.unguarded ? kernel_sharing::own_statement : kernel_sharing::any;
    }
    work_.memory = arrays_.memory();
    for (const auto& [slot, copy] : copies_)
      work_.memory.push_back(copy.memory);
    work_.opaque = step_.opaque;
    if (traits_.form == native_form::host) {
      build_host_step(values_.program(), step_, work_, arrays_.all(), at_);
      return;
    }
    work_.scratch_size = prepare();
    at_.add(work_).unguarded = step_.unguarded;
    write_back_copies();
    if (work_.failed)
      at_.check(convert(read(values_.program(), *work_.failed), bool_type), fault::reported);
  }

private:
  [[noreturn]] void fail(const std::string& cause) const { refuse(values_.program(), at_.statement, cause); }

  native_operand scalar_operand(const argument_syntax& given) {
    const value_ptr& source = given.content.source;
    const expr built = values_.scalar(source, at_);
    check_scalar(values_, built, given.narrows, at_);
    if (source->kind == value_kind::constant && !given.by_address)
      return {.value = held_by_host(source)};
    if (binds_values() && !given.by_address)
      return bound_operand(built);
    return {.value = built.as<register_expr>() != nullptr ? built : values_.keep(built, at_)};
  }

  bool binds_values() const { return traits_.takes_bindings && traits_.form == native_form::kernel; }

  native_operand bound_operand(const expr& built) const {
    const auto* const named = built.as<register_expr>();
    if (named == nullptr || !ranges::any_of(values_.program().parameters, [&](const parameter& given) {
          return ranges::contains(given.registers, named->id);
        }))
      fail(fmt::format("argument {} is worked out on the device, and a kernel takes by value only a param or "
                       "a slot's size; have it take a pointer to const",
                       work_.operands.size() + 1));
    return {.value = built, .is_bound = true};
  }

  /// A slot's elements at a fixed place. One that is given twice has one copy.
  const array_place& copy_of(const array_use& slot) {
    auto found = copies_.find(slot.source);
    if (found == copies_.end()) {
      if (step_.unguarded)
        fail(fmt::format(
            "it is unguarded, but argument {} is a slot, whose copy a failure skips; give it a buffer",
            slot.ordinal));
      found = copies_
                  .emplace(slot.source, values_.scratch_array(slot.place.size, slot.source->capacity,
                                                              slot.source->element_size))
                  .first;
      found->second.memory.element_size = 0;
      arrays_.add_copy(slot, step_arrays::direction::to_copy, found->second.data, found->second.memory);
      add_note(values_.program(), at_.statement,
               fmt::format("works on a copy of argument {}, which is a slot", slot.ordinal));
    }
    return found->second;
  }

  void write_back_copies() {
    for (const array_use& used : arrays_.all())
      if (const auto copy =
              used.place.memory.writes ? copies_.extract(used.source) : decltype(copies_)::node_type())
        arrays_.add_copy(used, step_arrays::direction::from_copy, copy.mapped().data, copy.mapped().memory);
  }

  native_operand array_operand(const argument_syntax& given, std::size_t ordinal) {
    const array_use& used = arrays_.add(given, ordinal);
    if (traits_.takes_bindings && used.source->kind == value_kind::parameter)
      return {.value = binds_values() ? used.place.data : copy_of(used).data,
              .capacity = used.source->capacity,
              .is_bound = binds_values()};
    return {.value = used.fixed() ? held_by_host(used.source)
                                  : values_.keep(pair_of(used.place.data, used.place.size), at_),
            .capacity = used.source->capacity};
  }

  void add_argument(const argument_syntax& given) {
    if (given.kind == argument_syntax::role::failure) {
      add_failure(given.message);
      return;
    }
    if (given.kind != argument_syntax::role::operand)
      fail("it has no elements, so it takes neither over(...) nor a position; pass sizes as scalars");
    if (given.inspected != nullptr)
      work_.inspected = {.function = given.inspected, .closure = given.content.source};
    const std::size_t ordinal = work_.operands.size() + 1;
    const bool is_array = given.content.use != access::none;
    work_.operands.push_back(is_array ? array_operand(given, ordinal) : scalar_operand(given));
    if (step_.unguarded && !given.content.source->operands.empty())
      fail(fmt::format("it is unguarded, but argument {} has to be worked out, which a failure skips; pass a "
                       "var, or an array that the device does not slice",
                       ordinal));
    const bool accepted = traits_.takes_device_values || work_.operands.back().is_bound ||
                          (!is_array && (traits_.takes_bindings || traits_.form == native_form::host));
    if (!is_constant(work_.operands.back().value) && !accepted)
      fail(fmt::format("argument {} is known only at launch, and this step fixes it at compile; {}", ordinal,
                       is_array ? "give it a buffer or a view, and copy(...) between that and this array"
                                : "assign(...) it to a var, and pass that by address with reads(...)"));
  }

  void add_failure(const std::string& message) {
    if (work_.failed)
      fail(two_failures);
    values_.program().statements[at_.statement].message = message;
    work_.operands.push_back({.value = values_.keep(number(word_type, 0), at_)});
    work_.failed = work_.operands.back().value.as<register_expr>()->id;
  }

  std::size_t prepare() const {
    native_call early;
    for (const native_operand& given : work_.operands) {
      const auto* const known = given.value.as<object_expr>();
      early.operands.push_back(
          {.known = known != nullptr ? known->source->bytes.get() : nullptr, .capacity = given.capacity});
    }
    try {
      return step_.native->prepare(early, values_.device().is_gpu());
    } catch (const usage_error& wrong) {
      fail(wrong.what());
    }
  }

  value_builder& values_;
  const syntax& step_;
  const insertion& at_;
  const native_traits& traits_ = step_.native->traits;
  step_arrays arrays_{values_, at_};
  std::map<value_ptr, array_place> copies_;
  step_node work_{.step = step_.native.get()};
};

} // namespace

void build_native_step(value_builder& values, const syntax& step, const insertion& at) {
  native_step_builder(values, step, at).run();
}

} // namespace weft::detail
