#pragma once

#include <weft/dsl/data/random_source.hpp>
#include <weft/dsl/function/random_stream.hpp>
#include <weft/dsl/steps/arguments.hpp>

#include <source_location>

namespace weft {

/// The function receives a `random_stream` of its own for each element, each time that the step runs.
inline detail::typed_argument<detail::draws_input>
draws(const random_source& source, std::source_location location = std::source_location::current()) {
  return {detail::with_role(detail::make_argument(counter_of(source), detail::access::none, location),
                            detail::argument_syntax::role::draws, seed_of(source))};
}

} // namespace weft
