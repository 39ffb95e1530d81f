#include "runtime/launch/faults.hpp"

#include "lowering/build/integer_checks.hpp"

#include <weft/dsl/core/conversions.hpp>
#include <weft/dsl/core/errors.hpp>

#include <fmt/format.h>

#include <string>
#include <vector>

namespace weft::detail {
namespace {

std::string cause_of(const ir& program, const fault_report& problem, const statement& failed) {
  const index_t first = problem.details[0];
  const index_t second = problem.details[1];
  switch (problem.reason) {
  case fault::pass_limit:
    return fmt::format(
        "it had not finished after {} passes; raise fail_after(...), or check that it can converge", first);
  case fault::index_range:
    return fmt::format("index {} is outside an array of {} elements; test it first, as in `i < n && b[i]`",
                       first, second);
  case fault::slice_range:
    return fmt::format("slice({}, {}) leaves an array of {} elements; keep offset + count within its size",
                       first, second, problem.details[2]);
  case fault::extent_range:
    return problem.details[0] < 0
               ? "its extent is negative or too large; give over(...) counts of 0 or more"
               : fmt::format("its extent is {}, but an element argument has only {} elements; make the array "
                             "larger, or limit the extent with min(...)",
                             first, second);
  case fault::unequal_extents:
    return fmt::format("its element arguments have {} and {} elements; give them equal sizes", first, second);
  case fault::overlap:
    return "two of its arguments overlap and one is written; keep the slices apart";
  case fault::division_by_zero:
    return "an integer was divided by zero; test the divisor first, as in where(d != 0, n / d, 0)";
  case fault::integer_range:
    return describe_misfit(static_cast<std::uint64_t>(problem.details[0]), problem.details[1] != 0,
                           static_cast<std::uint64_t>(problem.details[2]));
  case fault::counter_range:
    return fmt::format("it has made {} passes, which its counter cannot hold; count in a var<index_t>",
                       first);
  case fault::position_range:
    return describe_wide_positions(problem.details[0], static_cast<std::uint64_t>(problem.details[1]));
  case fault::stated:
    return program.messages.at(static_cast<std::size_t>(first));
  case fault::sums_range:
    return fmt::format("it added to a key outside argument {}, which has {} elements; test the key first, or "
                       "make the array larger",
                       first, second);
  default:
    return failed.message;
  }
}

/// Such as "problem 7 of batched 1 (cg.cu:40): ".
std::string name_problems(const ir& program, const fault_report& problem, statement_id failed) {
  std::vector<statement_id> batches;
  for (auto around = program.statements[failed].batch; around; around = program.statements[*around].batch)
    batches.insert(batches.begin(), *around);
  std::string text;
  for (std::size_t depth = 0; depth < batches.size(); ++depth)
    text += fmt::format("problem {} of {}: ", problem.problems[depth], describe(program, batches[depth]));
  return text;
}

} // namespace

void throw_fault(const loaded_plan& loaded, const fault_report& problem) {
  const ir& program = loaded.program();
  if (problem.reason == fault::thrown)
    if (const auto thrown = loaded.thrown().take(static_cast<std::uint32_t>(problem.details[0])))
      std::rethrow_exception(thrown);
  const statement_id failed = problem.mark - 1;
  const std::string message =
      fmt::format("{}{}: {}", name_problems(program, problem, failed), describe(program, failed),
                  cause_of(program, problem, program.statements[failed]));
  if (problem.reason == fault::pass_limit)
    throw iteration_limit(message);
  throw device_error(message);
}

} // namespace weft::detail
