// The IR before and after each pass for batches, in the order that they run.
#include "lowering/around.hpp"
#include "lowering/arrays.hpp"

using namespace weft;
using namespace weft::testing;

namespace {

/// Its problems gather from private arrays, which therefore cannot be in registers.
flow gathering_batch(index_t size) {
  return batched(1000, [=](const var<index_t>& /*k*/) {
    const arrays own(size);
    return own.there() >> own.back();
  });
}

} // namespace

TEST_CASE_FIXTURE(arrays, "check_batches changes nothing, and refuses writes that collide") {
  const around pass("check_batches", gathering_batch(100));
  CHECK(pass.before == doctest::Contains("batch r"));
  CHECK(pass.before == pass.after);
  CHECK_ERROR(lowered(batched(9, [&](const var<index_t>& /*k*/) { return fill(a, 1); })), usage_error,
              "problem");
}

TEST_CASE("serialise_batches makes a loop of a batch only if it has to") {
  around("serialise_batches", gathering_batch(100), {.loops = loop_form::conditional})
      .check_shapes(
          "begin_launch batch[parallel_loop parallel_loop parallel_loop parallel_loop]",
          "begin_launch = while[parallel_loop parallel_loop parallel_loop parallel_loop = end_iteration]");
  const around kept("serialise_batches", gathering_batch(100));
  CHECK(kept.before == kept.after);
}

TEST_CASE("form_batches gives a batch a region, whose team grows with the problems") {
  around("form_batches", gathering_batch(100)).check_adds("region batch block 1 x 32,");
  around("form_batches", gathering_batch(4096)).check_adds("region batch block 1 x 512,");
  around("form_batches", gathering_batch(100'000)).check_adds("region batch cluster ");
}

TEST_CASE("place_private_memory copies private arrays to shared memory, or else to scratch") {
  around("place_private_memory", gathering_batch(1024)).check_adds("of 4096 bytes at shared+");
  const around off("place_private_memory", gathering_batch(1024), {.arrays_on_chip = false});
  off.check_adds("each with 0 shared and 8272 of scratch");
  CHECK(off.after != doctest::Contains("at shared+"));
}
