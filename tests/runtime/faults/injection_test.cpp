// Makes each CUDA call fail in turn. The result is an error or the right answer, and nothing is left behind.
#include "runtime/cuda/cuda_objects.hpp"
#include "runtime/cuda/retired.hpp"
#include "runtime/faults/cuda_calls.hpp"
#include "runtime/faults/heap.hpp"
#include "runtime/faults/steps.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <functional>
#include <list>
#include <thread>

using namespace weft;
using namespace weft::testing;

namespace {

using namespace std::string_view_literals;

template <std::size_t Count>
bool is_among(std::string_view name, const std::array<std::string_view, Count>& beginnings) {
  return std::ranges::any_of(beginnings, [&](std::string_view start) { return name.starts_with(start); });
}

/// What the call adds to the number of CUDA's objects. Small pinned blocks are kept for reuse.
int objects_made_by(std::string_view name) {
  constexpr std::array makers{"cudaMalloc"sv,      "cudaHostAlloc"sv,   "cudaStreamCreate"sv,
                              "cudaEventCreate"sv, "cudaGraphCreate"sv, "cudaGraphInstantiate"sv};
  if (is_among(name, makers) || name == "cudaStreamBeginCapture" || name == "cudaUserObjectCreate")
    return 1;
  return name.starts_with("cudaFree") || name.ends_with("Destroy") || name == "cudaUserObjectRelease" ? -1
                                                                                                      : 0;
}

/// Such a call has done its work even when it fails.
bool fails_afterwards(std::string_view name) {
  return objects_made_by(name) < 0 || name.ends_with("Synchronize") || name == "cudaStreamEndCapture";
}

struct trial_result {
  /// The call that was made to fail, or nothing if there were too few.
  std::string_view failed_call;
  bool threw = false;
  bool right = false;
  int objects_left = 0;
  std::int64_t blocks_left = 0;
};

/// `work` returns whether its answer is right.
trial_result fail_call(int number, const std::function<bool()>& work) {
  trial_result result;
  std::atomic<int> calls = 0;
  std::atomic<int> objects = 0;
  const interception failing([&](const cuda_call& call) {
    const bool fails = calls++ == number;
    if (fails)
      result.failed_call = call.name;
    if (fails && !fails_afterwards(call.name))
      return cudaErrorUnknown;
    const cudaError_t status = call.proceed();
    objects += status == cudaSuccess ? objects_made_by(call.name) : 0;
    return fails ? cudaErrorUnknown : status;
  });
  const std::int64_t blocks = live_heap_blocks();
  try {
    result.right = work();
  } catch (const error&) {
    result.threw = true;
  }
  // The driver lets go of what a graph owns on a thread of its own.
  for (int patience = 1000; patience > 0 && live_heap_blocks() > blocks; --patience) {
    std::this_thread::sleep_for(std::chrono::microseconds(100));
    detail::release_retired();
  }
  result.objects_left = objects;
  result.blocks_left = live_heap_blocks() - blocks;
  return result;
}

/// A failure can keep a block for longer than usual. Another would then be made, and kept for reuse.
void stock_pinned_blocks() {
  constexpr int spares = 4;
  std::list<pinned_buffer<std::byte>> blocks;
  for (index_t bytes = 1; bytes <= 1 << 16; bytes *= 2)
    for (int spare = 0; spare < spares; ++spare)
      blocks.emplace_back(gpu(), bytes);
}

void fail_each_call(const std::function<bool()>& work) {
  stock_pinned_blocks();
  // The first run fills the other caches that last.
  REQUIRE(fail_call(-1, work).right);
  int errors = 0;
  for (int number = 0;; ++number) {
    const trial_result result = fail_call(number, work);
    INFO("call ", number, ": ", std::string(result.failed_call));
    REQUIRE((result.threw || result.right));
    REQUIRE(result.objects_left == 0);
    REQUIRE(result.blocks_left == 0);
    REQUIRE(cudaGetLastError() == cudaSuccess);
    errors += result.threw ? 1 : 0;
    if (result.failed_call.empty()) {
      CHECK(result.right);
      CHECK(errors > number / 3);
      return;
    }
  }
}

struct workload {
  buffer<int> numbers{gpu(), 1000};
  var<int> total{gpu()};
  detail::unique_stream stream = detail::make_stream();
};

} // namespace

TEST_CASE_FIXTURE(workload, "a failure at any CUDA call of compile and launch leaks nothing" * gpu_only()) {
  std::vector<setting> tried = passes_on_and_off();
  tried.push_back(
      {.name = "driven where needed", .options = {.host_drives = host_control::forbidden_bodies}});
  tried.push_back({.name = "host-driven", .options = {.host_drives = host_control::everything}});
  const slot<int> bound(1000);
  for (const setting& one : tried) {
    INFO(one.name);
    fail_each_call([&] {
      total.set(0);
      const program compiled = compile(gpu(), every_kind(bound, total), one.options);
      const launch_binding own_memory = bind(bound, view(numbers.data(), 1000));
      compiled.launch(stream.get(), own_memory).wait();
      return compiled.run(own_memory).passes("others") == 1 && total.get() == every_kind_total;
    });
  }
}

TEST_CASE_FIXTURE(workload, "a program whose launch has failed runs again" * gpu_only()) {
  for (const setting& one : passes_on_and_off()) {
    INFO(one.name);
    const program compiled = compile(gpu(), every_kind(numbers, total), one.options);
    for (int number = 0;
         !fail_call(number, [&] { return compiled.run().passes("others") == 1; }).failed_call.empty();
         ++number) {
      CHECK(compiled.run().passes("others") == 1);
      CHECK(total.get() == every_kind_total);
    }
  }
}

TEST_CASE_FIXTURE(workload, "a failure at any CUDA call of embed leaks nothing" * gpu_only()) {
  for (const setting& one : passes_on_and_off()) {
    INFO(one.name);
    fail_each_call([&] {
      const detail::unique_graph graph = detail::make_graph();
      return !embed(gpu(), every_kind(numbers, total), graph.get(), {}, one.options).exits().empty();
    });
  }
}
