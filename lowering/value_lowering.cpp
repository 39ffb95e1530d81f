#include "lowering/value_lowering.hpp"

namespace weft::detail {

action& insertion::add(action made) const {
  made.guard = guard;
  return out.emplace_back(action_node(node_kind::scalar, std::move(made))).actions.front();
}

argument value_lowering::lower(const value_ptr& source, const insertion& at) {
  if (source->kind == value_kind::constant)
    return constant_argument(source);
  if (source->kind != value_kind::computed)
    return reading(cell_of(source, at.statement));
  const cell_id result = add_temporary(program_, source->size);
  lower_into(result, source, at);
  return reading(result);
}

argument value_lowering::lower_shape(const value_ptr& source, const insertion& at) {
  argument lowered = lower(source, at);
  if (lowered.cell != no_cell)
    program_.cells[lowered.cell].is_shape = true;
  return lowered;
}

argument value_lowering::constant_extent(index_t extent) {
  if (constant_index(last_extent_) != extent)
    last_extent_ = literal(extent);
  return last_extent_;
}

void value_lowering::lower_into(cell_id target, const value_ptr& source, const insertion& at) {
  if (source->kind != value_kind::computed) {
    at.add(copy_action(program_, at.statement, target, lower(source, at)));
    return;
  }
  program_.kernels.add(source->kernels);
  action made = builtin(opcode::call, at.statement, {writing(target)});
  made.can_stop = source->inputs.can_fail;
  for (const operand& input : source->inputs.operands) {
    made.arguments.push_back(lower(input.source, at));
    if (input.use == access::reads)
      made.memory.push_back(memory_of(input.source, at.statement));
  }
  if (source->operation == &untyped_slice::type) {
    made.code = opcode::slice;
    made.arguments.push_back(literal(static_cast<index_t>(source->element_size)));
  } else {
    check_operation(*source->operation, at.statement);
    made.operation = source->operation;
  }
  at.add(std::move(made));
}

cell_id value_lowering::cell_of(const value_ptr& source, statement_id user) {
  const auto [entry, added] = cells_.try_emplace(source.get(), no_cell);
  if (!added)
    return entry->second;
  entry->second = add_temporary(program_, source->size);
  if (source->kind == value_kind::variable) {
    check_owner(*source->memory, user);
    program_.cells.back().address = source->memory->data();
  } else {
    const std::uint64_t range =
        reserve_addresses(program_, static_cast<std::uint64_t>(source->capacity) * source->element_size);
    slot_ranges_[source.get()] = range;
    program_.parameters.push_back({.source = source, .cell = entry->second, .range_begin = range});
  }
  return entry->second;
}

memory_access value_lowering::memory_of(const value_ptr& array, statement_id user) {
  if (array->kind == value_kind::computed)
    return memory_of(first_leaf(array->inputs), user);
  memory_access made;
  if (array->kind == value_kind::parameter) {
    cell_of(array, user);
    made.begin = slot_ranges_.at(array.get());
  } else {
    const raw_array place = fixed_memory(*array);
    made.begin = reinterpret_cast<std::uintptr_t>(place.data);
    if (array->memory) {
      check_owner(*array->memory, user);
      made.kind = array->memory->space() == memory_space::pinned ? memory_kind::pinned : memory_kind::device;
    } else if (place.size > 0) {
      const auto [entry, added] = located_.try_emplace(place.data);
      made.kind = entry->second = added ? device_.locate(place.data) : entry->second;
    }
  }
  if (made.kind == memory_kind::other_device)
    refuse(program_, user,
           "it views the memory of another device than " + device_.name +
               "; compile the workflow for the device that holds its data");
  made.end = made.begin + static_cast<std::uint64_t>(array->capacity) * array->element_size;
  made.element_size = array->element_size;
  return made;
}

void value_lowering::check_operation(const operation_type& operation, statement_id user) const {
  if (device_.ordinal < 0 && !operation.on_cpu)
    refuse(program_, user, not_for_cpu);
}

integer_type value_lowering::narrower_type(const narrowing& narrows) const {
  if (narrows.kernel == nullptr || !device_.most_threads)
    return narrows.narrower;
  return type_standing_for(device_.most_threads(narrows.kernel));
}

void value_lowering::check_owner(const storage& memory, statement_id user) const {
  if (memory.owner().ordinal() != device_.ordinal)
    refuse(program_, user,
           "it names a buffer or var of " + memory.owner().name() + ", but the program is for " +
               device_.name + "; make all of a program's data on the device that runs it");
  memory.check_exists();
}

} // namespace weft::detail
