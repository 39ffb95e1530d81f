#include "runtime/faults.hpp"

#include "lowering/integer_checks.hpp"

#include <weft/dsl/errors.hpp>

#include <string>

namespace weft::detail {
namespace {

std::string cause_of(const fault_report& problem, const statement& failed) {
  const std::string first = std::to_string(problem.details[0]);
  const std::string second = std::to_string(problem.details[1]);
  switch (problem.reason) {
  case fault::pass_limit:
    return "it had not finished after " + first +
           " passes; raise fail_after(...), or check that it can converge";
  case fault::index_range:
    return "index " + first + " is outside an array of " + second +
           " elements; test it first, as in `i < n && b[i]`";
  case fault::slice_range:
    return "slice(" + first + ", " + second + ") leaves an array of " + std::to_string(problem.details[2]) +
           " elements; keep offset + count within its size";
  case fault::extent_range:
    return problem.details[0] < 0
               ? "its extent is negative or too large; give over(...) counts of 0 or more"
               : "its extent is " + first + ", but an element argument has only " + second +
                     " elements; make the array larger, or limit the extent with min(...)";
  case fault::unequal_extents:
    return "its element arguments have " + first + " and " + second + " elements; give them equal sizes";
  case fault::overlap:
    return "two of its arguments overlap and one is written; keep the slices apart";
  case fault::division_by_zero:
    return "an integer was divided by zero; test the divisor first, as in where(d != 0, n / d, 0)";
  case fault::integer_range:
    return describe_misfit(static_cast<std::uint64_t>(problem.details[0]), problem.details[1] != 0,
                           static_cast<std::uint64_t>(problem.details[2]));
  case fault::counter_range:
    return "it has made " + first + " passes, which its counter cannot hold; count in a var<index_t>";
  case fault::position_range:
    return describe_wide_positions(problem.details[0], static_cast<std::uint64_t>(problem.details[2]) - 1);
  default:
    return failed.message;
  }
}

} // namespace

void throw_fault(const ir& program, const fault_report& problem) {
  if (problem.reason == fault::thrown)
    if (const auto thrown = program.thrown->take(static_cast<std::uint32_t>(problem.details[0])))
      std::rethrow_exception(thrown);
  const statement_id failed = problem.mark - 1;
  const std::string message =
      describe(program, failed) + ": " + cause_of(problem, program.statements[failed]);
  if (problem.reason == fault::pass_limit)
    throw iteration_limit(message);
  throw device_error(message);
}

} // namespace weft::detail
