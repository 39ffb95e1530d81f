// Built with -rdc=true, which child grids need.
#include "support/workflows.hpp"

using namespace weft;
using namespace weft::testing;

namespace {

__global__ void child(int* values) { values[threadIdx.x] += 1; }
// NOLINTNEXTLINE(modernize-use-nullptr): clang supplies the stream.
__global__ void parent(int* values, unsigned count) { child<<<1, count>>>(values); }

} // namespace

TEST_CASE("a kernel that launches child grids runs at top level, and is refused by name in a body" *
          gpu_only()) {
  const buffer<int> values(gpu(), 32);
  const var<int> total(gpu());
  const auto spawn = launch_kernel(parent, {}, values, 32).named("spawn");
  compile(gpu(), fill(values, 1) >> spawn >> sum(total, in(values))).run();
  CHECK(total.get() == 64);
  CHECK_ERROR(static_cast<void>(compile(gpu(), repeat(2, flow(spawn)))), usage_error,
              "launch_kernel \"spawn\"");
  CHECK_ERROR(static_cast<void>(compile(gpu(), when(true, flow(spawn)))), usage_error, "child grids");
  CHECK(cudaGetLastError() == cudaSuccess);
}

TEST_CASE("workflows run from relocatable device code") {
  const buffer<int> values(test_device(), 32);
  const var<int> total(test_device());
  under_each_setting(repeat(2, fill(values, 3) >> sum(total, in(values))), [&](const program& compiled) {
    total.set(0);
    compiled.run();
    CHECK(total.get() == 96);
  });
}
