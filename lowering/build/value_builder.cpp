#include "lowering/build/value_builder.hpp"

#include "lowering/build/build_ir.hpp"
#include "lowering/build/integer_checks.hpp"

#include <fmt/format.h>
#include <range/v3/algorithm/contains.hpp>
#include <range/v3/algorithm/find.hpp>

namespace weft::detail {
namespace {

/// Passes walk an expression as a tree, so none grows past this.
constexpr int most_weight = 48;

template <class T>
void add_once(std::vector<T>& all, const T& added) {
  if (!ranges::contains(all, added))
    all.push_back(added);
}

} // namespace

node& insertion::add(node_form form) const {
  return out.emplace_back(node{.form = std::move(form), .statement = statement});
}

void insertion::check(const expr& fails, fault reason, std::vector<expr> details) const {
  if (expr reached = condition && fails; !is_false(reached))
    add(check_node{.fails = std::move(reached), .reason = reason, .details = std::move(details)});
}

void insertion::forbid(const expr& fails, ir& program, std::string message) const {
  if (is_true(condition && fails))
    refuse(program, statement, message);
  if (is_false(fails))
    return;
  program.messages.push_back(std::move(message));
  check(fails, fault::stated, {index_constant(std::ssize(program.messages) - 1)});
}

expr value_builder::scalar(const value_ptr& source, const insertion& at) {
  if (source->kind == value_kind::constant)
    return constant_expr(source);
  if (source->kind == value_kind::variable)
    return read(program_, variable(source, at.statement));
  if (source->kind == value_kind::parameter)
    return read(program_, parameter_of(source).registers.front());
  if (source->kind == value_kind::problem)
    return read(program_, batch_of(source->bytes.get(), at.statement).problem);
  if (const auto found = built_.find(source.get()); found != built_.end())
    return found->second;
  if (++values_built_ > max_scalar_operations)
    refuse(program_, at.statement,
           fmt::format("the workflow's scalars have more than {} operations; assign(...) those that are used "
                       "again to vars",
                       max_scalar_operations));
  expr made = shortened(build(source, at), at);
  built_.emplace(source.get(), made);
  return made;
}

expr value_builder::build(const value_ptr& source, const insertion& at) {
  switch (source->kind) {
  case value_kind::operation:
    return build_operation(*source, at);
  case value_kind::call:
    return build_call(*source, at);
  case value_kind::narrowed: {
    const expr wide = scalar(source->operands.front(), at);
    check_fits(wide, integer_type_of(source->type), at);
    return convert(wide, source->type);
  }
  case value_kind::element: {
    const array_place place = element(*source, at);
    return load(place.data, source->type, place.memory, at);
  }
  case value_kind::required:
    at.forbid(!scalar(source->operands.back(), at), program_,
              *static_cast<const std::string*>(source->bytes.get()));
    return scalar(source->operands.front(), at);
  case value_kind::size:
    return array(source->operands.front(), at).size;
  default:
    return build_extents(*source, at);
  }
}

expr value_builder::build_operation(const value& source, const insertion& at) {
  std::vector<expr> operands{scalar(source.operands.front(), at)};
  if (source.code == operation::choose) {
    const expr condition = operands.front();
    operands.push_back(build_side(source.operands[1], condition, at));
    operands.push_back(build_side(source.operands[2], !condition, at));
  } else if (source.operands.size() == 2) {
    operands.push_back(scalar(source.operands.back(), at));
  }
  if ((source.code == operation::divide || source.code == operation::remainder) && is_integer(source.type))
    at.check(binary(operation::equal, operands.back(), number(source.type, 0)), fault::division_by_zero);
  return make_operation(source.code, source.type, std::move(operands));
}

/// What is built for one side of a choice holds only there.
expr value_builder::build_side(const value_ptr& source, const expr& condition, const insertion& at) {
  if (!source->has_effects)
    return scalar(source, at);
  auto outside = built_;
  expr made = scalar(
      source,
      {.out = at.out, .statement = at.statement, .condition = shortened(at.condition && condition, at)});
  built_ = std::move(outside);
  return made;
}

expr value_builder::build_call(const value& source, const insertion& at) {
  function_call call{.target = function(*source.function, source.operands.front(), at.statement),
                     .arguments = {},
                     .memory = {}};
  for (std::size_t index = 0; index < source.narrowings.size(); ++index) {
    call.arguments.push_back(scalar(source.operands[index + 1], at));
    check_fits(call.arguments.back(), narrower_type(source.narrowings[index]), at);
  }
  const register_id result = add_temporary(program_, source.type);
  add_predicated(evaluate_node{.target = result, .call = std::move(call)}, at);
  return read(program_, result);
}

expr value_builder::build_extents(const value& source, const insertion& at) {
  std::vector<expr> counts;
  counts.reserve(source.operands.size());
  for (const value_ptr& count : source.operands)
    counts.push_back(scalar(count, at));
  at.check(are_bad_extents(counts), fault::extent_range, {index_constant(-1)});
  return make_operation(operation::pack, source.type, std::move(counts));
}

array_place value_builder::array(const value_ptr& source, const insertion& at) {
  if (source->kind == value_kind::constant)
    return {.data = address(fixed_memory(*source).data),
            .size = index_constant(source->capacity),
            .memory = fixed_memory_of(*source, at.statement)};
  if (source->kind == value_kind::parameter) {
    const parameter& slot = parameter_of(source);
    return {.data = read(program_, slot.registers.front()),
            .size = read(program_, slot.registers.back()),
            .memory = {.begin = slot.range_begin,
                       .end = slot.range_begin +
                              static_cast<std::uint64_t>(source->capacity) * source->element_size,
                       .element_size = source->element_size}};
  }
  const array_place whole = array(source->operands[0], at);
  const expr offset = scalar(source->operands[1], at);
  const expr count = scalar(source->operands[2], at);
  at.check(is_past(offset, whole.size) || is_past(count, binary(operation::subtract, whole.size, offset)),
           fault::slice_range, {offset, count, whole.size});
  memory_access memory = whole.memory;
  const index_t length = known_index(count).value_or(0);
  const bool is_row = source->operands[0]->kind != value_kind::slice && length > 0 &&
                      length <= source->capacity && is_multiple(offset, length);
  memory.slice_bytes = is_row ? static_cast<std::uint64_t>(length) * source->element_size : 0;
  return {.data = shortened(advanced(whole.data, offset, source->element_size), at),
          .size = count,
          .memory = memory};
}

array_place value_builder::element(const value& source, const insertion& at) {
  const array_place whole = array(source.operands[0], at);
  const expr index = scalar(source.operands[1], at);
  at.check(!less(convert(index, word_type), convert(whole.size, word_type)), fault::index_range,
           {index, whole.size});
  memory_access memory = whole.memory;
  memory.slice_bytes = 0;
  return {.data = advanced(whole.data, index, source.type.size), .size = index_constant(1), .memory = memory};
}

register_id value_builder::variable(const value_ptr& source, statement_id user) {
  if (source->kind == value_kind::problem)
    refuse(program_, user,
           "it sets a problem's number, or takes its address; assign(...) the number to a var of your own");
  const auto [entry, added] = variables_.try_emplace(source.get());
  if (added) {
    check_owner(*source->memory, user);
    entry->second = add_temporary(program_, source->type);
    program_.registers.back().address = *address(source->memory->data()).as<address_expr>();
    program_.registers.back().is_exposed = source->memory->is_exposed();
  }
  if (const private_contents* const contents = source->memory->privacy())
    add_once(batch_of(contents->batch.get(), user).vars, {source->memory.get(), entry->second});
  return entry->second;
}

const parameter& value_builder::parameter_of(const value_ptr& source) {
  const auto [entry, added] = parameters_.try_emplace(source.get(), program_.parameters.size());
  if (added) {
    parameter made{.source = source, .registers = {}};
    if (source->element_size == 0)
      made.registers = {add_temporary(program_, source->type)};
    else
      made.registers = {add_temporary(program_, word_type), add_temporary(program_, index_type)};
    made.range_begin =
        reserve_addresses(program_, static_cast<std::uint64_t>(source->capacity) * source->element_size)
            .begin;
    program_.parameters.push_back(std::move(made));
  }
  return program_.parameters[entry->second];
}

expr value_builder::keep(const expr& source, const insertion& at) {
  const register_id kept = add_temporary(program_, source.type());
  at.add(assign_node{.target = kept, .value = source});
  return read(program_, kept);
}

expr value_builder::shortened(const expr& source, const insertion& at) {
  return source.weight() > most_weight ? keep(source, at) : source;
}

expr value_builder::stable(const expr& source, const insertion& at) {
  bool may_change = false;
  for_each_register(source,
                    [&](register_id id) { may_change = may_change || program_.registers[id].is_exposed; });
  return may_change ? keep(source, at) : source;
}

array_place value_builder::scratch_array(const expr& size, index_t capacity, std::size_t element_size) {
  const std::size_t bytes = static_cast<std::size_t>(capacity) * element_size;
  const std::size_t offset = std::exchange(scratch_.next, scratch_.next + round_up(bytes, max_alignment));
  scratch_.end = std::max(scratch_.end, scratch_.next);
  memory_access memory = use_scratch(program_, offset, bytes);
  memory.element_size = element_size;
  return {.data = address(address_space::scratch, offset), .size = size, .memory = memory};
}

expr value_builder::load(const expr& address, data_type type, const memory_access& memory,
                         const insertion& at) {
  const register_id loaded = add_temporary(program_, type);
  load_node made{.target = loaded, .address = address, .memory = memory};
  made.memory.writes = false;
  add_predicated(std::move(made), at);
  return read(program_, loaded);
}

void value_builder::add_predicated(node_form form, const insertion& at) {
  std::optional<register_id> predicate;
  if (!is_true(at.condition)) {
    predicate = add_temporary(program_, bool_type);
    at.add(predicate_node{.target = *predicate, .value = at.condition});
  }
  at.add(std::move(form)).predicate = predicate;
}

memory_access value_builder::fixed_memory_of(const value& array, statement_id user) {
  const raw_array place = fixed_memory(array);
  memory_access made{.begin = reinterpret_cast<std::uintptr_t>(place.data),
                     .element_size = array.element_size};
  made.end = made.begin + static_cast<std::uint64_t>(place.size) * array.element_size;
  if (array.memory) {
    check_owner(*array.memory, user);
    // A var that a step takes by address is an array too.
    if (const private_contents* const contents = array.memory->privacy())
      add_once(batch_of(contents->batch.get(), user).arrays, array.memory.get());
    made.kind = array.memory->space() == memory_space::pinned ? memory_kind::pinned : memory_kind::device;
  } else if (place.size > 0) {
    const auto [entry, added] = located_.try_emplace(place.data);
    made.kind = entry->second = added ? device_.lookups.locate(place.data) : entry->second;
  }
  if (made.kind == memory_kind::other_device)
    refuse(program_, user,
           fmt::format("it views the memory of another device than {}; compile the workflow for the device "
                       "that holds its data",
                       device_.name));
  return made;
}

callee value_builder::function(const function_type& called, value_ptr closure, statement_id user) const {
  if (!device_.is_gpu() && called.run_on_host == nullptr)
    refuse(program_, user, not_for_cpu);
  return {.function = &called, .closure = std::move(closure)};
}

integer_type value_builder::narrower_type(const narrowing& narrows) const {
  if (narrows.kernel == nullptr || !device_.lookups.most_threads)
    return narrows.narrower;
  return type_standing_for(device_.lookups.most_threads(narrows.kernel));
}

open_batch& value_builder::batch_of(const void* mark, statement_id user) {
  const auto found = ranges::find(batches_, mark, &open_batch::mark);
  if (found == batches_.end())
    refuse(program_, user,
           "it uses a var, a buffer or a problem's number that belongs to a batch, and is not inside that "
           "batch; make "
           "what has to outlast a problem before batched(...)");
  return *found;
}

void value_builder::check_owner(const storage& memory, statement_id user) const {
  if (memory.owner().ordinal() != device_.ordinal)
    refuse(program_, user,
           fmt::format("it names a buffer or var of {}, but the program is for {}; make all of a program's "
                       "data on the device that runs it",
                       memory.owner().name(), device_.name));
  memory.check_exists();
}

} // namespace weft::detail
