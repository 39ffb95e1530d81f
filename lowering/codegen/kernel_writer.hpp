#pragma once

#include "lowering/codegen/kernel_ir.hpp"
#include "lowering/ir/ir.hpp"

#include <map>

namespace weft::detail {

/// Adds instructions to a kernel, and turns expressions into operands.
class kernel_writer {
public:
  kernel_writer(ir& program, kir::kernel& made) : program_(program), made_(made) {}

  ir& program() const { return program_; }
  kir::kernel& kernel() const { return made_; }

  void add(kir::instruction next) { made_.code.push_back(std::move(next)); }
  kir::label_id new_label() { return made_.label_count++; }
  void bind(kir::label_id target) { add(kir::label{target}); }
  void jump_if(const kir::operand& condition, kir::label_id to) {
    add(kir::jump{.to = to, .condition = condition});
  }
  void jump_unless(const kir::operand& condition, kir::label_id to) {
    add(kir::jump{.to = to, .condition = condition, .when = false});
  }

  /// For a condition that is the same in the whole team.
  void all_jump(bool when, const kir::operand& condition, kir::label_id to) {
    add(kir::jump{.to = to, .condition = condition, .when = when, .is_uniform = true});
  }

  /// What `write` adds runs only if `condition` is true.
  template <class Write>
  void only_if(const kir::operand& condition, const Write& write) {
    const kir::label_id after = new_label();
    jump_unless(condition, after);
    write();
    bind(after);
  }
  template <class Write>
  void all_only_if(const kir::operand& condition, const Write& write) {
    const kir::label_id after = new_label();
    all_jump(false, condition, after);
    write();
    bind(after);
  }
  template <class Write>
  void as_leader(const Write& write) {
    only_if(use(kir::leader), write);
  }

  /// One that each thread has for itself.
  kir::reg new_register(data_type type);
  kir::reg new_register(const kir::operand& initial);
  kir::reg new_shared(data_type type);
  kir::reg register_for(register_id id);
  kir::operand use(kir::reg held) const;

  static kir::operand immediate(data_type type, std::uint64_t bits) { return {.type = type, .value = bits}; }
  kir::operand parameter(data_type type, const void* bytes);
  kir::operand parameter(const address_expr& place);

  kir::operand compute(operation code, data_type type, std::vector<kir::operand> operands);
  /// For two operands of one type.
  kir::operand binary(operation code, const kir::operand& left, const kir::operand& right);
  kir::operand load(data_type type, const kir::memory_operand& from);
  kir::operand read_clock(data_type type);
  /// It gives what the word held.
  kir::operand atomic(kir::atomic::change how, const kir::memory_operand& at, const kir::operand& value);
  kir::operand locate_dynamic(std::size_t offset);

  /// From here on, an address in `memory` is worked out as one in the copy at `base`.
  void relocate(const private_range& memory, const kir::operand& base) { copies_.emplace_back(memory, base); }

  kir::operand evaluate(const expr& source);
  void evaluate_into(kir::reg target, const expr& source);
  kir::operand address_of(const kir::operand& shared);

  kir::function prepare(const callee& target);
  std::vector<kir::operand> arguments_of(const function_call& call);

private:
  kir::operand large_constant(const value& object);
  kir::operand evaluate_address(const address_expr& place);
  std::vector<kir::operand> operands_of(const operation_expr& computed);

  ir& program_;
  kir::kernel& made_;
  std::map<register_id, kir::reg> registers_;
  std::vector<std::pair<private_range, kir::operand>> copies_;
};

} // namespace weft::detail
