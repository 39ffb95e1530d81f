#include "lowering/codegen/precompiled.hpp"

#include <weft/dsl/function/own_kernel.hpp>

namespace weft::detail {
namespace {

class launch_writer {
public:
  launch_writer(ir& program, parameter_block& out) : program_(program), out_(out) {}

  void set_gate(const node& call, std::uint64_t watched) {
    constexpr std::size_t start = offsetof(own_launch, entry);
    if (call.predicate)
      set_address(start + offsetof(kernel_predicate, predicate), *call.predicate);
    out_.set(start + offsetof(kernel_predicate, stops),
             {.space = address_space::arena, .offset = offsetof(run_state, stops)});
    out_.set(start + offsetof(kernel_predicate, watched_stops), &watched, sizeof watched);
  }

  void set_call(const function_call& call) {
    const value& closure = *call.target.closure;
    out_.set(offsetof(own_launch, in_place), &call.in_place, sizeof call.in_place);
    out_.set(offsetof(own_launch, closure), closure.bytes.get(),
             std::min<std::size_t>(closure.type.size, max_inline_closure));
    if (closure.type.size > max_inline_closure)
      out_.set(offsetof(own_launch, large_closure), in_arena(closure.type.size, closure.bytes.get()));
    for (const expr& given : call.arguments)
      set_operand(out_.add(nullptr, sizeof(function_operand), word_size), given);
    out_.add(nullptr, sizeof(function_operand), word_size);
  }

  void set_loop(const parallel_loop& loop, int blocks) {
    set_operand(offsetof(own_launch, extent), loop.extent);
    out_.set(offsetof(own_launch, vectorised), &loop.vectorised, sizeof loop.vectorised);
    const std::optional<reduction_target>& reduces = loop.steps.front().reduces;
    if (!reduces)
      return;
    set_address(offsetof(own_launch, result), reduces->target);
    set_object(offsetof(own_launch, combine), *reduces->combine.closure);
    set_operand(offsetof(own_launch, identity), reduces->identity);
    out_.set(offsetof(own_launch, partials),
             in_arena(static_cast<std::size_t>(blocks) * reduces->identity.type().size));
    out_.set(offsetof(own_launch, arrivals), in_arena(sizeof(unsigned)));
  }

  void set_address(std::size_t offset, register_id held) {
    out_.set(offset, program_.registers[held].address.value_or(address_expr{}));
  }

  void set_word(std::size_t offset, const expr& constant) {
    if (const auto* const place = constant.as<address_expr>())
      out_.set(offset, *place);
    else
      out_.set(offset, &constant.as<number_expr>()->bits, word_size);
  }

private:
  address_expr in_arena(std::size_t bytes, const void* contents = nullptr) {
    return {.space = address_space::arena, .offset = reserve_arena(program_, bytes, contents)};
  }

  void set_object(std::size_t offset, const value& object) {
    if (object.type.size > sizeof(function_operand::words))
      out_.set(offset + offsetof(function_operand, place), in_arena(object.type.size, object.bytes.get()));
    else
      out_.set(offset + offsetof(function_operand, words), object.bytes.get(), object.type.size);
  }

  void set_operand(std::size_t offset, const expr& given) {
    const std::size_t words = offset + offsetof(function_operand, words);
    if (const auto* const named = given.as<register_expr>()) {
      set_address(offset + offsetof(function_operand, place), named->id);
    } else if (const auto* const object = given.as<object_expr>()) {
      set_object(offset, *object->source);
    } else if (const auto* const pair = given.as<operation_expr>()) {
      set_word(words, pair->operands.front());
      set_word(words + word_size, pair->operands.back());
    } else {
      set_word(words, given);
    }
  }

  ir& program_;
  parameter_block& out_;
};

} // namespace

precompiled_kernel prepare_precompiled(ir& program, const node& region) {
  const region_node& whole = *region.as<region_node>();
  const node& only = whole.content.front();
  precompiled_kernel made;
  made.parameters.add(nullptr, sizeof(own_launch), alignof(own_launch));
  launch_writer out(program, made.parameters);
  out.set_gate(only, region.stops.watched);
  visit_operands(only, {.calls = [&](const function_call& call, statement_id /*owner*/) {
                   made.entry = call.target.function->own_kernel;
                   out.set_call(call);
                 }});
  if (const auto* const loop = only.as<parallel_loop>())
    out.set_loop(*loop, whole.team.blocks);
  else if (const auto* const evaluation = only.as<evaluate_node>())
    out.set_address(offsetof(own_launch, result), evaluation->target);
  else if (const auto* const once = only.as<once_node>(); once != nullptr && once->result)
    out.set_word(offsetof(own_launch, result), *once->result);
  return made;
}

} // namespace weft::detail
