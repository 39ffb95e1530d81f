#include "support/add_amount.hpp"
#include "support/lowered.hpp"

#include <cooperative_groups.h>

#include <cstdio>
#include <stdexcept>

using namespace weft;
using namespace weft::testing;
namespace groups = cooperative_groups;

namespace {

__constant__ int factors[2] = {2, 3};

__global__ void scale(int* to, const int* from, int count, const int* which) {
  if (const auto i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); i < count)
    to[i] = from[i] * factors[*which];
}

__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

__global__ void use_device_runtime(int* result, int n) {
  auto* const held = static_cast<volatile int*>(malloc(sizeof(int)));
  *held = fibonacci(n);
  // TAP takes this for a comment. It returns the number of arguments.
  *result += *held + printf("# from a kernel: %d\n", n);
  free(const_cast<int*>(held));
}

__global__ void reverse_through_shared(int* values, int count) {
  extern __shared__ int staged[];
  for (auto i = static_cast<int>(threadIdx.x); i < count; i += static_cast<int>(blockDim.x))
    staged[i] = values[i];
  __syncthreads();
  for (auto i = static_cast<int>(threadIdx.x); i < count; i += static_cast<int>(blockDim.x))
    values[i] = staged[count - 1 - i];
}

__global__ void report_cluster([[maybe_unused]] int* size) {
#if __CUDA_ARCH__ >= 900
  if (blockIdx.x == 0)
    *size = static_cast<int>(groups::this_cluster().num_blocks());
#endif
}

/// Block 0 sees every block's arrival only if the grid has met.
__global__ void count_blocks(unsigned* arrived, int* complete_passes) {
  if (threadIdx.x == 0)
    atomicAdd(arrived, 1);
  groups::this_grid().sync();
  if (blockIdx.x == 0 && threadIdx.x == 0 && *arrived == gridDim.x)
    ++*complete_passes;
}

__global__ void pass_through(int* room, int* result, int passed) {
  *room = passed;
  *result = *room;
}

__global__ void count_up(int* __restrict__ count) { ++*count; }

/// Long enough that a kernel which started beside it, and did not wait, would read the old value.
__global__ void count_up_slowly(int* count) {
  const long long start = clock64();
  while (clock64() - start < 200'000) {
  }
  ++*count;
}

/// The port that the only edge of `graph` leaves from.
int port_of_edge(cudaGraph_t graph) {
#if CUDART_VERSION >= 13000
  constexpr auto get_edges = cudaGraphGetEdges;
#else
  constexpr auto get_edges = cudaGraphGetEdges_v2;
#endif
  cudaGraphNode_t from = nullptr;
  cudaGraphNode_t to = nullptr;
  cudaGraphEdgeData edge{};
  std::size_t count = 1;
  REQUIRE(get_edges(graph, &from, &to, &edge, &count) == cudaSuccess);
  return edge.from_port;
}

using doctest::Contains;

} // namespace

TEST_CASE("an unchanged kernel takes arrays, literals and vars, at top level and in bodies" * gpu_only()) {
  const buffer<int> a(gpu(), 1000);
  const buffer<int> b(gpu(), 1000);
  const var<int> pass(gpu());
  const auto step = launch_kernel(scale, {.grid = 4, .block = 256}, b, a, 1000, pass);
  const auto declared =
      launch_kernel(scale, {.grid = 4, .block = 256}, writes(a), reads(b), 1000L, reads(pass)).declared();
  under_each_setting(fill(a, 1) >> assign(pass, 1) >> step >> declared >>
                         repeat(2, step >> when(true, declared)).counting(pass),
                     [&](const program& compiled) {
                       compiled.run();
                       CHECK(a.to_host() == std::vector(1000, 9 * 4 * 9));
                     });
}

TEST_CASE("a step that starts beside a slow kernel sees the array or the var that it writes" * gpu_only() *
          uninstrumented()) {
  const buffer<int> array(gpu(), 1);
  const var<int> scalar(gpu());
  const buffer<int> sums(gpu(), 5000);
  const auto add_first = [] WEFT_FN(int& sum, span<const int> added) { sum += added[0]; };
  const flow through_array = launch_kernel(count_up_slowly, {}, updates(array)).declared() >>
                             each(inout(sums), reads(array), add_first);
  const flow through_var = launch_kernel(count_up_slowly, {}, updates(scalar)).declared() >>
                           each(inout(sums), scalar, add_amount{});
  under_each_setting(fill(array, 0) >> assign(scalar, 0) >> fill(sums, 0) >>
                         repeat(10, through_array >> through_var),
                     [&](const program& compiled) {
                       compiled.run();
                       CHECK(sums.to_host() == std::vector(5000, 2 * 55));
                     });
  cudaFuncAttributes attributes{};
  REQUIRE(cudaFuncGetAttributes(&attributes, count_up_slowly) == cudaSuccess);
  CHECK(port_of_edge(compile(gpu(), through_array).native_graph()) ==
        (attributes.ptxVersion >= 90 ? cudaGraphKernelNodePortLaunchCompletion
                                     : cudaGraphKernelNodePortDefault));
}

TEST_CASE("a kernel may recurse, print and allocate in a loop" * gpu_only()) {
  const var<int> result(gpu());
  compile(gpu(), repeat(2, launch_kernel(use_device_runtime, {}, result, 10))).run();
  CHECK(result.get() == 2 * 56);
}

TEST_CASE("a kernel gets more than 48 KB of dynamic shared memory" * gpu_only()) {
  constexpr int count = 15'000;
  const buffer<int> values(gpu(), iota<int>(count));
  compile(gpu(), repeat(3, launch_kernel(reverse_through_shared,
                                         {.block = 256, .shared_bytes = count * sizeof(int)}, values, count)))
      .run();
  CHECK(values.to_host() == tabulate<int>(count, [](index_t i) { return count - 1 - i; }));
}

TEST_CASE("each program keeps its own cluster size" * gpu_only()) {
  const var<int> size(gpu());
  const auto with_cluster = [&](unsigned blocks) -> flow {
    return when(true, launch_kernel(report_cluster, {.grid = 16, .cluster = blocks}, size));
  };
  cudaFuncAttributes attributes{};
  REQUIRE(cudaFuncGetAttributes(&attributes, report_cluster) == cudaSuccess);
  if (attributes.binaryVersion < 90) {
    CHECK(refusal(with_cluster(2)) == Contains("need an sm_90 GPU"));
    return;
  }
  for (const compile_options& options : {compile_options{}, compile_options::unoptimised()}) {
    const program two = compile(gpu(), with_cluster(2), options);
    const program eight = compile(gpu(), with_cluster(8), options);
    for (const auto& [compiled, blocks] : {std::pair{two, 2}, std::pair{eight, 8}, std::pair{two, 2}}) {
      compiled.run();
      CHECK(size.get() == (attributes.ptxVersion < 90 ? 0 : blocks));
    }
  }
  CHECK(refusal(with_cluster(3)) == Contains("not made of whole clusters"));
}

TEST_CASE("a cooperative kernel fills the device and synchronises it in a loop" * gpu_only()) {
  const var<unsigned> arrived(gpu());
  const var<int> complete(gpu());
  const launch_config config{
      .grid = full_occupancy, .block = 128, .cooperative = true, .priority = priority::high};
  compile(gpu(), repeat(5, assign(arrived, 0) >> launch_kernel(count_blocks, config, arrived, complete)))
      .run();
  CHECK(complete.get() == 5);
  CHECK(refusal(launch_kernel(count_blocks, {.grid = arrived.get() + 1, .block = 128, .cooperative = true},
                              arrived, complete)) == Contains("set the grid to full_occupancy"));
}

TEST_CASE("launches that the GPU cannot make are refused by name" * gpu_only()) {
  const buffer<int> a(gpu(), 10);
  const var<int> v(gpu());
  CHECK(refusal(launch_kernel(count_up, {.block = 2048}, a).named("wide")) ==
        Contains("launch_kernel \"wide\" (kernel_test.cu:"));
  CHECK(refusal(launch_kernel(count_up, {.block = 0}, a)) == Contains("its block has no threads"));
  CHECK(refusal(launch_kernel(count_up, {.grid = dim3(1, 70'000)}, a)) ==
        Contains("70000 blocks along y or z"));
  CHECK(refusal(launch_kernel(count_up, {.shared_bytes = 1 << 20}, a)) == Contains("bytes of shared memory"));
  CHECK(refusal(launch_kernel(count_up, {}, a.slice(v, 1))) ==
        Contains("argument 1 is known only at launch"));
}

TEST_CASE("an empty grid does nothing, and a failure skips the kernels after it" * gpu_only()) {
  const var<int> count(gpu());
  const var<int> always(gpu());
  const var<bool> fine(gpu());
  const program compiled = compile(
      gpu(), launch_kernel(count_up, {.grid = 0}, count) >> require(fine, "not fine") >>
                 launch_kernel(count_up, {}, count) >> launch_kernel(count_up, {}, always).unguarded());
  CHECK_ERROR(compiled.run(), device_error, "not fine");
  CHECK(count.get() == 0);
  fine.set(true);
  compiled.run();
  CHECK(count.get() == 1);
  CHECK(always.get() == 2);
}

TEST_CASE("scratch is shared along a sequence and apart in parallel branches" * gpu_only()) {
  const buffer<int> results(gpu(), 4);
  const auto step = [&](int index) -> flow {
    return launch_kernel(pass_through, {}, scratch(1 << 20), results.slice(index, 1), index + 10).declared();
  };
  const program compiled = compile(gpu(), step(0) >> repeat(2, parallel(step(1), step(2))) >> step(3));
  compiled.run();
  CHECK(results.to_host() == iota<int>(4, 10));
  CHECK(compiled.explain().c_str() == Contains("uses 1048576 of the program's 2097152 bytes of scratch"));
}

TEST_CASE("captured calls run in loops, through scratch, and may be empty" * gpu_only()) {
  const buffer<int> a(gpu(), iota<int>(100));
  const buffer<int> b(gpu(), 100);
  const var<int> count(gpu());
  const auto move =
      capture(reads(a), writes(b), updates(count), scratch(400), 400,
              [](cudaStream_t stream, const int* from, int* to, int* passes, void* room, int bytes) {
                cudaMemcpyAsync(room, from, bytes, cudaMemcpyDefault, stream);
                cudaMemcpyAsync(to, room, bytes, cudaMemcpyDefault, stream);
                count_up<<<1, 1, 0, stream>>>(passes);
              });
  const flow nothing = capture([](cudaStream_t) {});
  under_each_setting(assign(count, 0) >> nothing >> move >>
                         repeat(2, repeat(3, when(true, nothing) >> nothing >> move)),
                     [&](const program& compiled) {
                       compiled.run();
                       CHECK(b.to_host() == iota<int>(100));
                       CHECK(count.get() == 7);
                     });
}

TEST_CASE("a captured call that synchronises or throws is an error, and the process carries on" *
          gpu_only()) {
  const var<int> count(gpu());
  CHECK(refusal(when(true, capture([](cudaStream_t stream) {
                             cudaStreamSynchronize(stream);
                           }).named("waits"))) == Contains("capture \"waits\""));
  CHECK(refusal(when(true, capture([](cudaStream_t) { throw std::runtime_error("on purpose"); }))) ==
        Contains("it threw while it was recorded: on purpose"));
  CHECK(refusal(capture([](cudaStream_t) {
          void* memory = nullptr;
          cudaMalloc(&memory, 16);
        })) == Contains("take workspaces from scratch(bytes)"));
  compile(gpu(), when(true, launch_kernel(count_up, {}, count))).run();
  CHECK(count.get() == 1);
}

TEST_CASE("a captured allocation, event wait or host callback runs at top level only" * gpu_only() *
          uninstrumented()) {
  const var<int> count(gpu());
  cudaEvent_t event = nullptr;
  REQUIRE(cudaEventCreate(&event) == cudaSuccess);
  int callbacks = 0;
  const flow allocates = capture(updates(count), [](cudaStream_t stream, int* result) {
    void* room = nullptr;
    cudaMallocAsync(&room, sizeof(int), stream);
    pass_through<<<1, 1, 0, stream>>>(static_cast<int*>(room), result, 41);
    cudaFreeAsync(room, stream);
  });
  const flow waits =
      capture([event](cudaStream_t stream) { cudaStreamWaitEvent(stream, event, cudaEventWaitExternal); });
  const flow calls_back = capture([&callbacks](cudaStream_t stream) {
    cudaLaunchHostFunc(stream, [](void* calls) { ++*static_cast<int*>(calls); }, &callbacks);
  });
  CHECK(refusal(repeat(2, allocates)) == Contains("it records a memory allocation"));
  CHECK(refusal(repeat(2, waits)) == Contains("it records an event wait"));
  CHECK(refusal(repeat(2, calls_back)) == Contains("it records a host callback"));
  under_each_setting(allocates >> waits >> calls_back >> repeat(1, launch_kernel(count_up, {}, count)),
                     [&](const program& compiled) {
                       callbacks = 0;
                       compiled.run();
                       CHECK(count.get() == 42);
                       CHECK(callbacks == 1);
                     });
  CHECK(cudaEventDestroy(event) == cudaSuccess);
}

TEST_CASE("the CPU refuses kernels and captured calls by name" * cpu_only()) {
  const var<int> count(cpu());
  CHECK(refusal(launch_kernel(count_up, {}, count)) == Contains("launch_kernel 1 (kernel_test.cu:"));
  CHECK(refusal(capture([](cudaStream_t) {})) == Contains("capture 1: it runs only on a GPU"));
}

TEST_CASE("a priority reaches the kernels of its branch, and makes the others' blocks brief" * cpu_only()) {
  const buffer<double> small(cpu(), 100);
  const buffer<double> large(cpu(), 1 << 23);
  const flow long_step = sum(var<double>(cpu()), in(large));
  const lowered plain(parallel(fill(small, 0.1), long_step));
  const lowered urgent(parallel(sequence(fill(small, 0.1)).priority(priority::high), long_step));
  REQUIRE(outline(urgent.graph) == "kernel kernel");
  CHECK(urgent.graph[0].level == priority::high);
  CHECK(urgent.graph[1].level == priority::normal);
  CHECK(urgent.graph[1].parameters.kernel.gridDim.x > 3 * plain.graph[1].parameters.kernel.gridDim.x);
}
