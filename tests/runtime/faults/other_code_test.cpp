// Device code that was built for this GPU, for an older one, or for none that is here.
#include "runtime/faults/increments.hpp"
#include "runtime/faults/steps.hpp"

using namespace weft;
using namespace weft::testing;

namespace {

int compute_capability() {
  cudaDeviceProp properties{};
  REQUIRE(cudaGetDeviceProperties(&properties, 0) == cudaSuccess);
  return 10 * properties.major + properties.minor;
}

std::vector<increment_by> kinds_of_step() {
  if (on_gpu())
    return {increment_by::each, increment_by::tiles, increment_by::raw_kernel};
  return {increment_by::each, increment_by::tiles};
}

/// Takes turns between two builds and two kinds of step, in a sequence and in a loop.
void check_increments(increment_maker first, increment_maker second) {
  const index_t size = on_gpu() ? 20'000 : 100;
  const buffer<int> a(test_device(), size);
  const buffer<int> b(test_device(), size);
  for (const increment_by there : kinds_of_step()) {
    for (const increment_by back : kinds_of_step()) {
      const flow pair = first(there, b, a) >> second(back, a, b);
      flow chain;
      for (int pass = 0; pass < 500; ++pass)
        chain = chain >> pair;
      for (const setting& one : passes_on_and_off()) {
        for (const flow& work : {chain, flow(repeat(500, pair))}) {
          INFO(one.name, ", kinds ", static_cast<int>(there), " and ", static_cast<int>(back));
          a.copy_from(std::vector<int>(size));
          compile(test_device(), work, one.options).run();
          CHECK(a.to_host() == std::vector<int>(size, 1000));
        }
      }
    }
  }
}

void check_missing_code(increment_maker make) {
  const buffer<int> a(gpu(), 10);
  const buffer<int> b(gpu(), 10);
  for (const setting& one : passes_on_and_off()) {
    for (const increment_by how : kinds_of_step()) {
      CHECK_ERROR(static_cast<void>(compile(gpu(), make(how, a, b), one.options)), cuda_error,
                  "no code for this GPU; compile it");
      CHECK(cudaGetLastError() == cudaSuccess);
    }
  }
}

} // namespace

TEST_CASE("1,000 dependent increments through restrict pointers give 1,000") {
  check_increments(own_code::increment, own_code::increment);
}

TEST_CASE("so do those built as compute_80 PTX alone, also between newer kernels" * gpu_only()) {
  if (compute_capability() < 80) {
    check_missing_code(ptx_80::increment);
    return;
  }
  check_increments(ptx_80::increment, ptx_80::increment);
  check_increments(ptx_80::increment, own_code::increment);
}

TEST_CASE("a step with no code for this GPU is an error that says how to build it" * gpu_only()) {
  check_missing_code(compute_capability() < 80 ? ptx_80::increment : sm_75::increment);
  const var<int> runs(gpu());
  compile(gpu(), add_to_var(runs, 1)).run();
  CHECK(runs.get() == 1);
}
