// Params and slots as the arguments of existing code.
#include "support/assembly.hpp"

using namespace weft;
using namespace weft::testing;

namespace {

__global__ void add_scaled(int* to, const int* from, const int* factor, const index_t* count) {
  if (const index_t i = threadIdx.x; i < *count)
    to[i] += *factor * from[i];
}

/// Adds `factor` times `from` to `to`, and then `to` to itself.
flow scale_and_double(const slot<int>& to, const slot<const int>& from, const param<int>& factor) {
  const auto doubles = [](cudaStream_t stream, int* written, const int* read, const int* times,
                          const index_t* count) {
    add_scaled<<<1, 64, 0, stream>>>(written, read, times, count);
  };
  return launch_kernel(add_scaled, {.block = 64}, to, from, factor, to.size()) >>
         capture(updates(to), reads(to), factor - (factor - 1), to.size(), doubles);
}

/// Unlike the CPU, it takes existing code. With only params and slots, a workflow belongs to no device.
detail::target some_gpu() {
  detail::target device = large_gpu();
  device.ordinal = 0;
  return device;
}

/// Checks that the first existing kernel gets the addresses of its operands.
void check_pointers(const lowered& plan) {
  const auto kernel =
      std::ranges::find_if(plan.graph, [](const detail::graph_node& one) { return one.step != nullptr; });
  REQUIRE(kernel != plan.graph.end());
  for (std::size_t index = 0; index < 4; ++index) {
    const void* passed = nullptr;
    std::memcpy(static_cast<void*>(&passed), kernel->launch.parameters.at(index).data(), sizeof passed);
    CHECK(passed != nullptr);
    CHECK(passed == kernel->call.operands.at(index).on_device);
  }
}

} // namespace

TEST_CASE("launch_kernel and capture take params and slots" * gpu_only()) {
  const slot<int> to(64);
  const slot<const int> from(64);
  const param<int> factor;
  under_each_setting(repeat(2, scale_and_double(to, from, factor)), [&](const program& ready) {
    for (const int size : {64, 0, 5}) {
      const buffer<int> target(gpu(), size + 1);
      ready.run(bind(to, target.slice(0, size)), bind(from, buffer<int>(gpu(), iota<int>(size))),
                bind(factor, size + 1));
      CHECK(target.to_host() ==
            tabulate<int>(size + 1, [&](index_t i) { return i < size ? i * 6 * (size + 1) : 0; }));
    }
  });
}

TEST_CASE("existing code gets one copy of each slot, and only a written one is copied back" * cpu_only()) {
  const lowered plan(scale_and_double(slot<int>(64), slot<const int>(64), param<int>()),
                     compile_options::unoptimised(), some_gpu());
  CHECK(plan.count<detail::parallel_loop>() == 3 + 2);
  CHECK(plan.explains("works on a copy of argument 2, which is a slot"));
  check_pointers(plan);
}

TEST_CASE("a scalar arrives by address even if it is a constant" * cpu_only()) {
  const slot<int> all(64);
  check_pointers(lowered(launch_kernel(add_scaled, {}, all, all, param<int>(), all.shaped(8, 8).extent(1)),
                         {}, some_gpu()));
}

TEST_CASE("a step that works on a slot's copy never runs in vain" * cpu_only()) {
  const slot<int> all(64);
  const auto call = capture(updates(all), [](cudaStream_t, int*) {}).declared().speculative();
  CHECK(lowered(repeat(param<int>(), call), {.loops = loop_form::unrolled}, some_gpu())
            .explains("is a conditional node, since"));
}
