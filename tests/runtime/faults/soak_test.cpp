// Long use must not make memory grow. The CPU has a short form of each, for the host's sanitizers.
#include "runtime/core/ordered_allocation.hpp"
#include "runtime/faults/heap.hpp"
#include "runtime/faults/steps.hpp"

#include <unistd.h>

#include <fstream>
#include <functional>

using namespace weft;
using namespace weft::testing;

namespace {

/// These also see what the driver holds.
struct driver_memory {
  std::int64_t resident_bytes = 0;
  std::int64_t device_bytes = 0;
  /// Exactly what weft has allocated there.
  std::uint64_t pool_bytes = 0;
};

std::optional<driver_memory> measure_driver() {
  if (!on_gpu())
    return std::nullopt;
  driver_memory used;
  std::int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  used.resident_bytes = pages * sysconf(_SC_PAGESIZE);
  std::size_t free = 0;
  std::size_t total = 0;
  cudaMemPool_t pool = nullptr;
  REQUIRE(cudaMemGetInfo(&free, &total) == cudaSuccess);
  REQUIRE(cudaDeviceGetDefaultMemPool(&pool, 0) == cudaSuccess);
  REQUIRE(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used.pool_bytes) == cudaSuccess);
  used.device_bytes = static_cast<std::int64_t>(total - free);
  return used;
}

/// Compares the memory after a tenth of the `rounds` with that after all.
void check_flat(int rounds, const std::function<void(int)>& round) {
  constexpr std::int64_t slack = 4 << 20;
  int number = 0;
  for (; number < rounds / 10; ++number)
    round(number);
  const std::int64_t early_blocks = live_heap_blocks();
  const std::size_t early_allocations = detail::count_own_allocations();
  const std::optional<driver_memory> early = measure_driver();
  for (; number < rounds; ++number)
    round(number);
  CHECK(live_heap_blocks() <= early_blocks + 8);
  CHECK(early_allocations > 0);
  CHECK(detail::count_own_allocations() == early_allocations);
  if (const std::optional<driver_memory> late = measure_driver(); early && late) {
    CHECK(late->pool_bytes == early->pool_bytes);
    CHECK(late->resident_bytes <= early->resident_bytes + slack);
    CHECK(late->device_bytes <= early->device_bytes + slack);
  }
}

} // namespace

TEST_CASE("a million launches leave memory flat") {
  const param<int> passes;
  const var<int> total(test_device());
  for (const setting& one : passes_on_and_off()) {
    INFO(one.name);
    const int launches = on_gpu() ? 1'000'000 / (one.options.fuse_steps ? 1 : 10) : 2000;
    const program compiled =
        compile(test_device(), repeat(passes, add_to_var(total, 1)).named("loop"), one.options);
    total.set(0);
    check_flat(launches, [&](int number) {
      const launch_handle launch = compiled.launch(bind(passes, number % 2));
      if (number % 100 == 99)
        launch.wait();
    });
    CHECK(total.get() == launches / 2);
  }
}

TEST_CASE("10,000 programs that are compiled, run and destroyed leave memory flat") {
  const std::vector<setting> all = settings();
  const var<int> total(test_device());
  const int cycles = on_gpu() ? 10'000 : 200;
  check_flat(cycles, [&](int number) {
    const buffer<int> own(test_device(), 3000);
    compile(test_device(), repeat(2, add_to_all(own, 1) >> add_to_var(total, 1)),
            all[number % all.size()].options)
        .run();
  });
  CHECK(total.get() == 2 * cycles);
}
