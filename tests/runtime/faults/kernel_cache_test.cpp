// When the driver is asked to load and unload generated kernels, and what happens if it refuses one.
#include "runtime/cuda/kernel_cache.hpp"
#include "runtime/faults/cuda_calls.hpp"
#include "runtime/faults/steps.hpp"

#include <atomic>
#include <cstdlib>

using namespace weft;
using namespace weft::testing;

namespace {

struct counted_libraries {
  /// A loop's count goes into the text of its kernel, so each count is another kernel.
  static void run_loop(int passes) {
    const buffer<int> numbers(gpu(), 100);
    compile(gpu(), repeat(passes, add_to_all(numbers, 1)), {.loops = loop_form::one_block}).run();
    CHECK(numbers.to_host() == std::vector(100, passes));
  }

  std::atomic<int> loads = 0;
  std::atomic<int> unloads = 0;
  /// How many more loads the driver refuses.
  std::atomic<int> refusals = 0;
  interception counting{[this](const cuda_call& call) {
    if (call.name == "cudaLibraryLoadData" && refusals-- > 0)
      return cudaErrorInvalidPtx;
    loads += call.name == "cudaLibraryLoadData" ? 1 : 0;
    unloads += call.name == "cudaLibraryUnload" ? 1 : 0;
    return call.proceed();
  }};
};

} // namespace

TEST_CASE_FIXTURE(counted_libraries,
                  "a lone step loads nothing, and a workflow nothing again over other buffers" * gpu_only()) {
  const buffer<int> numbers(gpu(), 100);
  compile(gpu(), add_to_all(numbers, 1)).run();
  CHECK(loads == 0);
  run_loop(5);
  CHECK(loads == 1);
  run_loop(5);
  CHECK(loads == 1);
  CHECK(unloads == 0);
}

TEST_CASE_FIXTURE(counted_libraries,
                  "kernels that no program uses are unloaded, and one in use stays" * gpu_only()) {
  const var<int> total(gpu());
  const program kept = compile(gpu(), repeat(7, add_to_var(total, 1)));
  const int most = static_cast<int>(detail::max_spare_kernels);
  for (int passes = 10; passes < 30 + most; ++passes)
    run_loop(passes);
  CHECK(loads > most + 10);
  CHECK(loads - unloads <= most + 2);
  kept.run();
  CHECK(total.get() == 7);
}

TEST_CASE("a known workflow is compiled and dropped while another program's loop runs" * gpu_only()) {
  const var<bool> forever(gpu(), true);
  const var<int> passes(gpu());
  const program endless = compile(gpu(), loop_while(forever, add_to_var(passes, 1)));
  const buffer<int> numbers(gpu(), 100);
  const flow work = repeat(6, add_to_all(numbers, 1));
  compile(gpu(), work).run();
  const launch_handle running = endless.launch();
  compile(gpu(), work).run();
  CHECK_FALSE(running.ready());
  running.cancel();
  CHECK(running.wait().outcome == run_outcome::cancelled);
  CHECK(numbers.to_host() == std::vector(100, 12));
}

TEST_CASE_FIXTURE(counted_libraries,
                  "if the driver refuses a pasted kernel, each function runs in its own" * gpu_only()) {
  // With 1, a refusal is a fault of weft's for the tests to find.
  REQUIRE(setenv("WEFT_VERIFY", "0", 1) == 0);
  const buffer<int> numbers(gpu(), 100);
  const flow work = repeat(1234, add_to_all(numbers, 1));
  refusals = 1;
  const program compiled = compile(gpu(), work);
  CHECK(compiled.explain().c_str() == doctest::Contains("weft or the driver cannot read a file's PTX"));
  compiled.run();
  CHECK(numbers.to_host() == std::vector(100, 1234));

  refusals = 100;
  CHECK_ERROR(static_cast<void>(compile(gpu(), repeat(4321, work))), error, "update the driver");
}
