// weft beside other CUDA code in one process.
#include "runtime/cuda/cuda_objects.hpp"
#include "runtime/faults/cuda_calls.hpp"
#include "runtime/faults/steps.hpp"

#include <chrono>
#include <future>
#include <thread>

using namespace weft;
using namespace weft::testing;
using namespace std::chrono_literals;

namespace {

template <class Function>
Function* driver_function(const char* name) {
  void* found = nullptr;
  REQUIRE(cudaGetDriverEntryPointByVersion(name, &found, 12080, cudaEnableDefault, nullptr) == cudaSuccess);
  return reinterpret_cast<Function*>(found);
}

#define DRIVER(name) driver_function<decltype(name)>(#name)

void on_new_thread(const std::function<void()>& work) { std::async(std::launch::async, work).get(); }

/// Compiles, runs and drops all kinds of thing, and returns whether the results are right.
bool use_everything() {
  bool right = true;
  for (const host_control driven : {host_control::none, host_control::everything}) {
    const buffer<int> numbers(gpu(), 1000);
    const pinned_buffer<int> large(gpu(), 1 << 20);
    const var<int> total(gpu());
    const program compiled = compile(gpu(), every_kind(numbers, total), {.host_drives = driven});
    const launch_handle launch = compiled.launch();
    right = right && launch.wait_for(30s) && total.get() == every_kind_total;
    compiled.launch();
  }
  return right;
}

} // namespace

TEST_CASE("nothing that weft does breaks another thread's capture" * gpu_only()) {
  REQUIRE(use_everything());
  const buffer<int> theirs(gpu(), 1);
  const detail::unique_stream stream = detail::make_stream();
  for (cudaStream_t captured : {stream.get(), cudaStreamPerThread}) {
    REQUIRE(cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal) == cudaSuccess);
    CHECK(cudaMemsetAsync(theirs.data(), 1, 1, captured) == cudaSuccess);
    on_new_thread([] { CHECK(use_everything()); });
    CHECK(use_everything());
    cudaGraph_t made = nullptr;
    REQUIRE(cudaStreamEndCapture(captured, &made) == cudaSuccess);
    const detail::unique_graph graph(made);
    std::size_t nodes = 0;
    CHECK(cudaGraphGetNodes(made, nullptr, &nodes) == cudaSuccess);
    CHECK(nodes == 1);
  }
}

TEST_CASE("compile records a step again when another thread's synchronise has broken the capture" *
          gpu_only()) {
  const buffer<int> bytes(gpu(), 1);
  const detail::unique_stream side_stream = detail::make_stream();
  const detail::unique_event fork_event = detail::make_event();
  cudaStream_t side = side_stream.get();
  cudaEvent_t fork = fork_event.get();
  // A step that allocates is recorded twice, the second time straight into the graph.
  for (const int broken_call : {1, 2}) {
    const auto calls = std::make_shared<int>(0);
    const flow step = capture(updates(bytes), [=](cudaStream_t stream, int* target) {
      if (++*calls == broken_call) {
        // Only a stream of the caller's context exposes the capture.
        static_cast<void>(cudaEventRecord(fork, stream));
        static_cast<void>(cudaStreamWaitEvent(side, fork));
        on_new_thread([] { static_cast<void>(cudaDeviceSynchronize()); });
      }
      void* room = nullptr;
      if (cudaMallocAsync(&room, 1, stream) == cudaSuccess)
        static_cast<void>(cudaFreeAsync(room, stream));
      static_cast<void>(cudaMemsetAsync(target, broken_call, 1, stream));
    });
    compile(gpu(), step).run();
    CHECK(*calls > 2);
    CHECK(bytes.to_host().front() == broken_call);
  }
}

TEST_CASE("compile survives a thread that synchronises the GPU again and again" * gpu_only()) {
  const buffer<int> numbers(gpu(), 1000);
  const var<int> total(gpu());
  const flow work = every_kind(numbers, total);
  program last = compile(gpu(), flow());
  {
    const std::jthread other([](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(500us))
        static_cast<void>(cudaDeviceSynchronize());
    });
    for (int round = 0; round < 1000; ++round)
      last = compile(gpu(), work);
  }
  last.run();
  CHECK(total.get() == every_kind_total);
}

TEST_CASE("the caller's pending error neither fails weft nor is cleared by it" * gpu_only()) {
  REQUIRE(cudaSetDevice(-1) == cudaErrorInvalidDevice);
  CHECK(use_everything());
  CHECK_THROWS_AS(buffer<char>(gpu(), index_t{1} << 46), cuda_error);
  const flow waits = capture([](cudaStream_t stream) { static_cast<void>(cudaStreamSynchronize(stream)); });
  CHECK_THROWS_AS(static_cast<void>(compile(gpu(), waits)), usage_error);
  CHECK(cudaGetLastError() == cudaErrorInvalidDevice);
}

TEST_CASE("a thread that has made no CUDA call can bind pinned memory, and is left with no context" *
          gpu_only()) {
  const slot<int> bound(1);
  const pinned_buffer<int> pinned(gpu(), 1);
  const program adds = compile(gpu(), add_to_all(bound, 1));
  const auto current_context = DRIVER(cuCtxGetCurrent);
  on_new_thread([&] {
    adds.run(bind(bound, view(pinned.data(), 1)));
    CHECK(use_everything());
    CUcontext left = nullptr;
    CHECK(current_context(&left) == CUDA_SUCCESS);
    CHECK(left == nullptr);
  });
  CHECK(pinned.to_host().front() == 1);
}

TEST_CASE("in a green context, a resident loop takes only that context's multiprocessors" * gpu_only()) {
  const buffer<int> a(gpu(), 1 << 20);
  const buffer<int> b(gpu(), a.size());
  CUdevResource whole{};
  CUdevResource part{};
  unsigned parts = 1;
  CUdevResourceDesc description = nullptr;
  CUgreenCtx green = nullptr;
  CUcontext context = nullptr;
  REQUIRE(DRIVER(cuDeviceGetDevResource)(0, &whole, CU_DEV_RESOURCE_TYPE_SM) == CUDA_SUCCESS);
  REQUIRE(DRIVER(cuDevSmResourceSplitByCount)(&part, &parts, &whole, nullptr, 0, 8) == CUDA_SUCCESS);
  REQUIRE(DRIVER(cuDevResourceGenerateDesc)(&description, &part, 1) == CUDA_SUCCESS);
  REQUIRE(DRIVER(cuGreenCtxCreate)(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM) == CUDA_SUCCESS);
  REQUIRE(DRIVER(cuCtxFromGreenCtx)(&context, green) == CUDA_SUCCESS);
  on_new_thread([&] {
    REQUIRE(DRIVER(cuCtxSetCurrent)(context) == CUDA_SUCCESS);
    int launches = 0;
    under_each_setting(repeat(3, shift_and_add(b, a) >> shift_and_add(a, b)), [&](const program& compiled) {
      compiled.run();
      on_new_thread([&] { compiled.run(); });
      CHECK(a.to_host() == std::vector<int>(a.size(), 12 * ++launches));
    });
    CHECK(use_everything());
  });
  CHECK(DRIVER(cuGreenCtxDestroy)(green) == CUDA_SUCCESS);
}

TEST_CASE("compile asks whether MPS is on" * gpu_only()) {
  const buffer<int> a(gpu(), 1 << 20);
  const buffer<int> b(gpu(), a.size());
  const flow work = when(true, use_scratch(4) >> repeat(3, shift_and_add(b, a) >> shift_and_add(a, b)));
  // MPS is the only attribute of the GPU that is zero among those that `compile` reads.
  const interception with_mps([](const cuda_call& call) {
    const cudaError_t status = call.proceed();
    if (call.name == "cudaDeviceGetAttribute" && *static_cast<int*>(call.result) == 0)
      *static_cast<int*>(call.result) = 1;
    return status;
  });
  const program compiled = compile(gpu(), work);
  CHECK(compiled.explain().c_str() == doctest::Contains("MPS allows none"));
  compiled.run();
  CHECK(a.to_host() == std::vector<int>(a.size(), 6));
}
