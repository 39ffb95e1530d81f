#pragma once

#include "lowering/ir/ir.hpp"
#include "lowering/ir/target.hpp"

#include <unordered_map>
#include <vector>

namespace weft::detail {

/// Where new nodes go, and for which statement.
struct insertion {
  body& out;
  statement_id statement;
  /// They read, call and fail only if this is true.
  expr condition = truth(true);

  node& add(node_form form) const;
  /// Adds nothing for a check that cannot fail.
  void check(const expr& fails, fault reason, std::vector<expr> details = {}) const;
  /// The same for a fault that `message` describes. If it is sure to happen, the statement is refused.
  void forbid(const expr& fails, ir& program, std::string message) const;
};

struct array_place {
  expr data;
  expr size;
  /// The memory that it lies within.
  memory_access memory;
};

/// How a problem numbers its steps that draw from a source made outside its batch.
struct problem_draws {
  const argument_syntax* source;
  register_id next_step;
};

/// A step that draws, and the counter of its source.
struct drawing_step {
  statement_id statement;
  const value* counter;
};

/// A batch whose work is being built.
struct open_batch {
  const batch_mark* mark;
  register_id problem;
  /// The private storage that it has used.
  std::vector<const storage*> arrays{};
  std::vector<std::pair<const storage*, register_id>> vars{};
  std::vector<problem_draws> draws{};
};

/// The part of the program's scratch that the statement being built may use.
struct scratch_space {
  std::size_t start = 0;
  std::size_t next = 0;
  /// The end of all that has been used from `start` on.
  std::size_t end = 0;
};

/// Turns values into expressions, adding the nodes that those rest on. It checks that each value belongs on
/// the target device.
class value_builder {
public:
  value_builder(ir& program, const target& device) : program_(program), device_(device) {}

  expr scalar(const value_ptr& source, const insertion& at);
  array_place array(const value_ptr& source, const insertion& at);
  /// The one-element array that `b[i]` names.
  array_place element(const value& source, const insertion& at);
  register_id variable(const value_ptr& source, statement_id user);

  /// Values that were built before may have changed, so they are built again from here on.
  void forget_values() { built_.clear(); }

  /// A register that is set to `source` here.
  expr keep(const expr& source, const insertion& at);
  /// `source`, kept in a register if it has grown long.
  expr shortened(const expr& source, const insertion& at);
  expr load(const expr& address, data_type type, const memory_access& memory, const insertion& at);

  /// `source`, kept in a register if a step could change one of its vars through that var's address.
  expr stable(const expr& source, const insertion& at);

  /// An array of `size` elements, and at most `capacity`, that lasts for one statement.
  array_place scratch_array(const expr& size, index_t capacity, std::size_t element_size);

  scratch_space& scratch() { return scratch_; }
  std::vector<open_batch>& batches() { return batches_; }
  /// Those built so far.
  std::vector<drawing_step>& drawing_steps() { return drawing_steps_; }

  /// Refuses a function that the device cannot run.
  callee function(const function_type& called, value_ptr closure, statement_id user) const;
  /// The type in `narrows`, which only the device may know.
  integer_type narrower_type(const narrowing& narrows) const;

  ir& program() const { return program_; }
  const target& device() const { return device_; }

private:
  expr build(const value_ptr& source, const insertion& at);
  expr build_operation(const value& source, const insertion& at);
  expr build_side(const value_ptr& source, const expr& condition, const insertion& at);
  expr build_call(const value& source, const insertion& at);
  expr build_extents(const value& source, const insertion& at);
  void add_predicated(node_form form, const insertion& at);
  const parameter& parameter_of(const value_ptr& source);
  memory_access fixed_memory_of(const value& array, statement_id user);
  void check_owner(const storage& memory, statement_id user) const;
  open_batch& batch_of(const void* mark, statement_id user);

  ir& program_;
  const target& device_;
  std::unordered_map<const value*, register_id> variables_;
  std::unordered_map<const value*, std::size_t> parameters_;
  std::unordered_map<const void*, memory_kind> located_;
  std::unordered_map<const value*, expr> built_;
  std::size_t values_built_ = 0;
  scratch_space scratch_;
  std::vector<open_batch> batches_;
  std::vector<drawing_step> drawing_steps_;
};

} // namespace weft::detail
