#pragma once

#include "lowering/build/step_arrays.hpp"

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace weft::detail {

/// A work list that the device sizes tends to be a small part of its array.
index_t likely_work_list(index_t capacity);

/// The call of a step's function with the user's arguments, and the elements that it covers.
class step_call {
public:
  /// Adds the nodes that work out and check the arguments.
  step_call(value_builder& values, const syntax& step, const insertion& at);

  /// Finds the extent, and checks the element arguments and the positions against it.
  void settle_extent();

  /// Advances the sources that it draws from. It follows the checks of the arguments, since a step that fails
  /// one has not run.
  void number_draws();

  /// Adds a `failure` that ends the run with `message`.
  void add_failure(std::string message);

  /// Adds a reduction's last argument, for a result that does not fit its target.
  void add_misfit();

  bool may_fail() const { return !failures_.empty() || misfit_; }

  /// Adds the checks that follow the call.
  void check_failures();

  /// Gives the step's loops their way of sharing kernels.
  void add(node_form form) const;

  [[noreturn]] void fail(const std::string& cause) const;

  const step_arrays& arrays() const { return arrays_; }
  bool has_over() const { return has_over_; }

  function_call call;
  expr extent = index_constant(0);
  /// Those of `over(rows, columns)`, or of a shape with two axes.
  expr rows = extent;
  std::optional<expr> columns;
  extent_bounds bounds;

private:
  struct failure_check {
    work_slot slot;
    fault reason = fault::reported;
    std::vector<expr> details{};
  };

  /// An argument whose operands, from `index` on, are known only once all others are.
  struct late_argument {
    const argument_syntax* given;
    std::size_t index;
  };

  void build_over();
  void add_grid(const argument_syntax& given, const array_use& used);
  void add_late(const argument_syntax& given, std::initializer_list<expr> operands);
  std::vector<expr> settle_shape();
  void settle_coordinates(const std::vector<expr>& shape);
  void add_argument(const argument_syntax& given, std::size_t ordinal);
  void add_operand(const argument_syntax& given, std::size_t ordinal);
  work_slot add_slot(std::size_t bytes);
  expr place_of(const work_slot& slot) const;
  expr has_failed(const work_slot& slot);
  void take_extent_from_elements();
  void check_elements();
  void estimate_extent();

  value_builder& values_;
  const syntax& step_;
  const insertion& at_;
  std::span<const argument_syntax> given_;
  step_arrays arrays_{values_, at_};
  std::vector<failure_check> failures_;
  std::vector<late_argument> late_;
  std::optional<work_slot> misfit_;
  integer_type narrower_;
  bool has_over_ = false;
  bool declares_array_ = false;
};

} // namespace weft::detail
