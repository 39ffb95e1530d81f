#include "runtime/launch/counter.hpp"

#include "support/increment.hpp"

namespace weft::testing {

counter::counter()
    : work(repeat(passes, each(inout(counts), increment{})).named("count") >>
           require(!fails, "asked to fail") >> assign(finished, finished + 1)),
      compiled(compile(test_device(), work, {.loops = loop_form::one_block})) {}

} // namespace weft::testing
