// cudaDeviceReset destroys all that the process has on a GPU, so this has a process of its own.
#include "runtime/faults/steps.hpp"

#include <optional>

using namespace weft;
using namespace weft::testing;

namespace {

struct working_set {
  buffer<int> numbers{gpu(), 1000};
  pinned_buffer<int> pinned{gpu(), 10};
  var<int> total{gpu()};
  program compiled = compile(gpu(), every_kind(numbers, total));
};

} // namespace

TEST_CASE("after a reset, new objects work, and old ones are refused and can be dropped" * gpu_only()) {
  std::optional<working_set> old(std::in_place);
  for (int round = 0; round < 2; ++round) {
    old->compiled.launch();
    REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
    REQUIRE(cudaDeviceReset() == cudaSuccess);
    CHECK_ERROR(old->total.get(), usage_error, "make it again after cudaDeviceReset");
    const working_set fresh;
    CHECK_ERROR(old->compiled.run(), usage_error, "was reset");
    CHECK_ERROR(static_cast<void>(compile(gpu(), add_to_all(old->numbers, 1))), usage_error, "was reset");
    old.emplace();
    fresh.compiled.run();
    CHECK(fresh.total.get() == every_kind_total);
    CHECK(fresh.pinned.to_host() == std::vector<int>(10));
  }
  REQUIRE(cudaDeviceReset() == cudaSuccess);
}
