#pragma once

#include "lowering/value_lowering.hpp"

// Integers that go to a type which cannot hold every value of theirs.
namespace weft::detail {

/// Ends the run for `reason` unless `checked`, which has the type `given`, is from `lowest` to `highest`.
action range_check(statement_id owner, argument checked, integer_type given, index_t lowest,
                   std::uint64_t highest, fault reason);

/// Refuses a literal `checked` that does not fit its parameter, and has the device check any other.
void check_scalar(const ir& program, value_lowering& values, const argument& checked,
                  const narrowing& narrows, const insertion& at);

/// The same for positions below `count`, which is at `most`.
void check_positions(const ir& program, value_lowering& values, const argument& count, index_t most,
                     const narrowing& narrows, const insertion& at);

std::string describe_wide_positions(index_t count, std::uint64_t highest);

} // namespace weft::detail
