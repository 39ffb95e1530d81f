// Params and slots as the arguments of existing code.
#include "support/assembly.hpp"

using namespace weft;
using namespace weft::testing;

namespace {

__global__ void add_scaled(int* to, const int* from, const int* factor, const index_t* count) {
  if (const index_t i = threadIdx.x; i < *count)
    to[i] += *factor * from[i];
}

struct line {
  char unused;
  double slope;
  int start;
};

__global__ void add_line(int* to, index_t count, short factor, line added) {
  if (const index_t i = threadIdx.x; i < count)
    to[i] += factor * static_cast<int>(added.start + added.slope * threadIdx.x);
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

const detail::graph_node& first_existing_kernel(const lowered& plan) {
  const auto kernel =
      std::ranges::find_if(plan.graph, [](const detail::graph_node& one) { return one.step != nullptr; });
  REQUIRE(kernel != plan.graph.end());
  return *kernel;
}

/// Checks that `add_scaled` gets the addresses of its scalars.
void check_pointers(const lowered& plan) {
  const detail::graph_node& kernel = first_existing_kernel(plan);
  for (const std::size_t index : {2, 3}) {
    const void* passed = nullptr;
    std::memcpy(static_cast<void*>(&passed), kernel.launch.parameters.at(index).data(), sizeof passed);
    CHECK(passed != nullptr);
    CHECK(passed == kernel.call.operands.at(index).on_device);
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

TEST_CASE("a kernel takes params by value, also in launches that wait behind others" * gpu_only()) {
  const slot<int> to(64);
  const param<short> factor;
  const param<line> added;
  const flow add = launch_kernel(add_line, {.block = 64}, to, to.size(), factor, added);
  under_each_setting(add >> repeat(99, add), [&](const program& ready) {
    std::vector<buffer<int>> targets;
    std::vector<launch_handle> launches;
    targets.reserve(5);
    launches.reserve(5);
    for (short turn = 0; turn < 5; ++turn)
      launches.push_back(ready.launch(bind(to, targets.emplace_back(gpu(), 10 + turn)), bind(factor, turn),
                                      bind(added, line{.unused = 0, .slope = 2, .start = turn})));
    for (int turn = 0; turn < 5; ++turn)
      CHECK(targets[turn].to_host() ==
            tabulate<int>(10 + turn, [&](index_t i) { return (turn + 2 * i) * turn * 100; }));
  });
}

TEST_CASE("each launch binds a kernel's slots and its params by value" * cpu_only()) {
  const slot<int> to(64);
  const lowered plan(launch_kernel(add_line, {}, to, to.size(), short{2}, param<line>()), {}, some_gpu());
  CHECK(plan.count<detail::parallel_loop>() == 0);
  std::vector<std::size_t> indices_and_words;
  for (const auto [index, word] : first_existing_kernel(plan).bound)
    indices_and_words.insert(indices_and_words.end(), {index, word});
  CHECK(indices_and_words == std::vector<std::size_t>{0, 0, 1, 1, 3, 2});
  CHECK_ERROR(lowered(launch_kernel(add_line, {}, to, to.size() / 2, short{2}, line{}), {}, some_gpu()),
              usage_error, "argument 2 is worked out on the device");
}

TEST_CASE("a capture gets one copy of each slot, and only a written one is copied back" * cpu_only()) {
  const slot<int> to(64);
  const auto call = [](cudaStream_t, int*, const int*, const int*) {};
  const lowered plan(capture(updates(to), reads(slot<const int>(64)), reads(to), call),
                     compile_options::unoptimised(), some_gpu());
  CHECK(plan.count<detail::parallel_loop>() == 2 + 1);
  CHECK(plan.explains("works on a copy of argument 2, which is a slot"));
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
