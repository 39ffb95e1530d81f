#include "lowering/codegen/kernel_writer.hpp"

#include "lowering/analysis/kernel_size.hpp"
#include "lowering/snippets/snippet.hpp"

#include <cstring>

namespace weft::detail {

std::size_t kir::partial_size(const std::vector<total>& totals) {
  std::size_t bytes = 0;
  for (const total& one : totals)
    bytes += 2 * piece_size(one.identity.type) * piece_count(one.identity.type);
  return round_up(bytes, max_alignment);
}

kir::reg kernel_writer::new_register(data_type type) {
  made_.registers.push_back({.type = type});
  return static_cast<kir::reg>(made_.registers.size() - 1);
}

kir::reg kernel_writer::new_register(const kir::operand& initial) {
  const kir::reg made = new_register(initial.type);
  add(kir::move{.target = made, .source = initial});
  return made;
}

kir::reg kernel_writer::new_shared(data_type type) {
  const kir::reg made = new_register(type);
  made_.registers.back().is_shared = true;
  return made;
}

kir::reg kernel_writer::register_for(register_id id) {
  const auto [known, added] = registers_.try_emplace(id);
  if (const data_type type = program_.registers[id].type; added)
    known->second = is_large(type) ? new_shared(type) : new_register(type);
  return known->second;
}

kir::operand kernel_writer::use(kir::reg held) const {
  return {.from = kir::operand::source::reg,
          .type = made_.registers[held].type,
          .value = static_cast<std::uint64_t>(held)};
}

kir::operand kernel_writer::parameter(data_type type, const void* bytes) {
  const std::size_t alignment = std::max<std::size_t>(type.alignment, piece_size(type));
  return {.from = kir::operand::source::parameter,
          .type = type,
          .value = made_.parameters.add(bytes, type.size, alignment)};
}

kir::operand kernel_writer::parameter(const address_expr& place) {
  return {.from = kir::operand::source::parameter, .type = word_type, .value = made_.parameters.add(place)};
}

kir::operand kernel_writer::compute(operation code, data_type type, std::vector<kir::operand> operands) {
  const kir::reg target = new_register(type);
  add(kir::compute{.target = target, .code = code, .operands = std::move(operands)});
  return use(target);
}

kir::operand kernel_writer::binary(operation code, const kir::operand& left, const kir::operand& right) {
  return compute(code, code >= operation::equal && code <= operation::at_most ? bool_type : left.type,
                 {left, right});
}

kir::operand kernel_writer::load(data_type type, const kir::memory_operand& from) {
  const kir::reg target = new_register(type);
  add(kir::load{.target = target, .from = from});
  return use(target);
}

kir::operand kernel_writer::read_clock(data_type type) {
  const kir::reg target = new_register(type);
  add(kir::read_clock{target});
  return use(target);
}

kir::operand kernel_writer::atomic(kir::atomic::change how, const kir::memory_operand& at,
                                   const kir::operand& value) {
  const kir::reg target = new_register(word_type);
  add(kir::atomic{.target = target, .how = how, .at = at, .value = value});
  return use(target);
}

kir::operand kernel_writer::locate_dynamic(std::size_t offset) {
  const kir::reg target = new_register(word_type);
  add(kir::locate_dynamic{.target = target, .offset = offset});
  return use(target);
}

kir::operand kernel_writer::evaluate_address(const address_expr& place) {
  for (const auto& [memory, base] : copies_)
    if (memory.holds(place))
      return binary(operation::add, base, kir::word(memory.offset + place.offset - memory.start.offset));
  return parameter(place);
}

std::vector<kir::operand> kernel_writer::operands_of(const operation_expr& computed) {
  const std::vector<expr>& parts = computed.operands;
  if (computed.code == operation::extract)
    return {evaluate(parts[0]), immediate(unsigned_type, parts[1].as<number_expr>()->bits)};
  std::vector<kir::operand> operands;
  operands.reserve(parts.size());
  for (const expr& part : parts)
    operands.push_back(evaluate(part));
  return operands;
}

kir::operand kernel_writer::large_constant(const value& object) {
  return parameter({.space = address_space::arena,
                    .offset = reserve_arena(program_, object.type.size, object.bytes.get())});
}

kir::operand kernel_writer::evaluate(const expr& source) {
  const data_type type = source.type();
  if (const auto* const named = source.as<register_expr>())
    return use(register_for(named->id));
  if (is_large(type)) {
    const kir::reg held = new_shared(type);
    evaluate_into(held, source);
    return use(held);
  }
  // Outside loops no constant goes into the text, so that like kernels are assembled once.
  if (const auto* const known = source.as<number_expr>())
    return type == bool_type || (made_.folds && is_integer(type)) ? immediate(type, known->bits)
                                                                  : parameter(type, &known->bits);
  if (const auto* const object = source.as<object_expr>())
    return parameter(type, object->source->bytes.get());
  if (const auto* const place = source.as<address_expr>())
    return evaluate_address(*place);
  const operation_expr& computed = *source.as<operation_expr>();
  return compute(computed.code, type, operands_of(computed));
}

void kernel_writer::evaluate_into(kir::reg target, const expr& source) {
  if (!is_large(source.type()) || source.as<register_expr>() != nullptr) {
    add(kir::move{.target = target, .source = evaluate(source)});
  } else if (const auto* const object = source.as<object_expr>()) {
    add(kir::load{.target = target, .from = {.address = large_constant(*object->source)}});
  } else if (const operation_expr& computed = *source.as<operation_expr>();
             computed.code == operation::extract) {
    add(kir::compute{.target = target, .code = computed.code, .operands = operands_of(computed)});
  } else {
    // Else only a choice makes a large value.
    const std::vector<expr>& parts = computed.operands;
    const kir::label_id after = new_label();
    only_if(evaluate(parts[0]), [&] {
      evaluate_into(target, parts[1]);
      add(kir::jump{.to = after});
    });
    evaluate_into(target, parts[2]);
    bind(after);
  }
}

kir::operand kernel_writer::address_of(const kir::operand& shared) {
  const kir::reg target = new_register(word_type);
  add(kir::locate{.target = target, .shared = static_cast<kir::reg>(shared.value)});
  return use(target);
}

kir::function kernel_writer::prepare(const callee& target) {
  kir::function made{.code = target};
  if (target.code == nullptr)
    return made;
  if (target.code->has_large_closure)
    made.large_closure = large_constant(*target.closure);
  if (const std::size_t size = target.code->closure_size; size != 0) {
    made.closure_offset = made_.parameters.add(nullptr, size, max_alignment);
    made_.parameters.set(made.closure_offset, target.closure->bytes.get(),
                         std::min<std::size_t>(size, target.closure->type.size));
  }
  return made;
}

std::vector<kir::operand> kernel_writer::arguments_of(const function_call& call) {
  std::vector<kir::operand> all;
  all.reserve(call.arguments.size());
  for (const expr& given : call.arguments) {
    if (!is_large(given.type()))
      all.push_back(evaluate(given));
    else if (const auto* const object = given.as<object_expr>())
      all.push_back(large_constant(*object->source));
    else
      all.push_back(address_of(evaluate(given)));
  }
  return all;
}

} // namespace weft::detail
