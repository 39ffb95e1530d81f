#pragma once

#include "lowering/build/value_builder.hpp"

#include <span>

// Each time that a step draws, it has a number that no other has, and which depends only on the workflow as
// written. Outside batches that is the source's counter. A batch takes one such number, and each of its
// problems counts on from a hash of that and its own.
namespace weft::detail {

/// Sets `number` for the step that has the argument `source`, and advances the counter.
void number_drawing_step(value_builder& values, const argument_syntax& source, register_id number,
                         const insertion& at);

/// For the innermost batch, whose work has been built: adds what goes `before` it, and at the `start` of each
/// problem.
void start_problem_draws(value_builder& values, const insertion& before, const insertion& start);

/// Refuses a `parallel` of which two branches draw from one source. Each branch has the `drawing_steps` from
/// one of `bounds` to the next.
void check_branch_draws(value_builder& values, std::span<const std::size_t> bounds, statement_id fork);

} // namespace weft::detail
