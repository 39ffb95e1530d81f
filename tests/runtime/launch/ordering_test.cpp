// What one thread does in order takes effect in that order, and nothing else waits.
#include "runtime/cuda/cuda_objects.hpp"
#include "runtime/launch/counter.hpp"
#include "runtime/launch/slow_steps.hpp"

#include <future>
#include <span>

using namespace weft;
using namespace weft::testing;

namespace {

constexpr compile_options host_driven{.host_drives = host_control::everything};

struct chain {
  /// Compiled and run once, since loading a kernel waits for the whole GPU.
  static program ready(const flow& work, const compile_options& options = {}) {
    const program compiled = compile(test_device(), work, options);
    compiled.run();
    return compiled;
  }

  buffer<int> input{test_device(), 1};
  buffer<int> middle{test_device(), 1};
  buffer<int> output{test_device(), 1};
};

} // namespace

TEST_CASE_FIXTURE(chain, "a host copy follows the launches that use its storage, however they name it") {
  const slot<const int> from(1);
  const slot<int> to(1);
  const program named = ready(slow_copy(input, output));
  const program viewed = ready(slow_copy(view(input.data(), 1), view(output.data(), 1)), host_driven);
  const program bound = compile(test_device(), slow_copy(from, to));
  for (int round = 1; round <= 3; ++round) {
    input.copy_from({round});
    if (round == 3)
      bound.launch(bind(from, input), bind(to, output));
    else
      (round == 1 ? named : viewed).launch();
    input.copy_from({-1});
    CHECK(output.to_host().front() == round);
  }

  const var<int> count(test_device());
  const program counts = ready(slow_increment(count));
  counts.launch();
  CHECK(count.get() == 2);
  counts.launch();
  count.set(10);
  CHECK(count.get() == 10);
}

TEST_CASE_FIXTURE(chain, "a pinned buffer is read after the launch that writes it, also as a source") {
  const pinned_buffer<int> pinned(test_device(), 1);
  const program fills = ready(slow_copy(input, pinned));
  input.copy_from({7});
  fills.launch();
  CHECK(pinned.to_host().front() == 7);
  input.copy_from({8});
  fills.launch();
  output.copy_from(pinned);
  CHECK(output.to_host().front() == 8);
  input.copy_from({9});
  fills.launch();
  output.copy_from(std::span<const int>(pinned.data(), 1));
  CHECK(output.to_host().front() == 9);
}

TEST_CASE_FIXTURE(chain, "programs that share memory run in the order launched, whoever drives them") {
  int round = 0;
  for (const compile_options& first : {compile_options{}, host_driven})
    for (const compile_options& second : {compile_options{}, host_driven}) {
      const program produces = ready(slow_copy(input, middle), first);
      const program consumes = ready(quick_copy(middle, output), second);
      const program overwrites = ready(quick_copy(output, input), second);
      input.copy_from({++round});
      output.copy_from({-1});
      produces.launch();
      overwrites.launch();
      consumes.launch();
      CHECK(output.to_host().front() == round);
      CHECK(input.to_host().front() == -1);
    }
}

TEST_CASE_FIXTURE(chain, "they do so on different streams too" * gpu_only()) {
  const detail::unique_stream one = detail::make_stream();
  const detail::unique_stream other = detail::make_stream();
  const slot<int> to(1);
  const program produces = compile(gpu(), slow_copy(input, to));
  const program consumes = ready(quick_copy(middle, output));
  produces.run(bind(to, middle));
  input.copy_from({7});
  produces.launch(one.get(), bind(to, middle));
  consumes.launch(other.get()).wait();
  CHECK(output.to_host().front() == 7);
}

TEST_CASE("launches of two programs from two threads never overlap in what they write") {
  const var<int> count(test_device());
  const auto count_five = [](const program& counts) {
    for (int launch = 0; launch < 5; ++launch)
      counts.launch();
  };
  const program first = chain::ready(slow_increment(count));
  const program second = chain::ready(slow_increment(count));
  auto other = std::async(std::launch::async, count_five, first);
  count_five(second);
  other.get();
  CHECK(count.get() == 12);
}

TEST_CASE_FIXTURE(chain,
                  "what does not conflict with an endless launch goes on beside it" * uninstrumented()) {
  const counter loop;
  const buffer<int> halves(test_device(), 2);
  const program endless = compile(test_device(), quick_copy(input, halves.slice(0, 1)) >> loop.work,
                                  {.loops = loop_form::one_block});
  const program reader = ready(quick_copy(input, halves.slice(1, 1)) >> quick_copy(input, output));
  input.copy_from({7});
  const launch_handle launch = endless.launch(timeout(patience));
  reader.run();
  middle.copy_from({1});
  CHECK(input.to_host().front() == 7);
  CHECK(output.to_host().front() == 7);
  CHECK_FALSE(launch.ready());
  launch.cancel();
  CHECK(launch.wait().outcome == run_outcome::cancelled);
}

TEST_CASE_FIXTURE(chain, "launches and host copies follow the caller's default streams" * gpu_only()) {
  int round = 0;
  for (const compile_options& options : {compile_options{}, host_driven})
    for (cudaStream_t stream : {cudaStreamLegacy, cudaStreamPerThread}) {
      const program copies = ready(quick_copy(input, output), options);
      enqueue_slow_store(input.data(), ++round, stream);
      copies.run();
      CHECK(output.to_host().front() == round);
      enqueue_slow_store(input.data(), ++round, stream);
      CHECK(input.to_host().front() == round);
      enqueue_slow_store(input.data(), -1, stream);
      input.copy_from({++round});
      REQUIRE(cudaStreamSynchronize(stream) == cudaSuccess);
      CHECK(input.to_host().front() == round);
    }
}

TEST_CASE_FIXTURE(chain, "slots that overlap are found among many, in any order" * cpu_only()) {
  const buffer<int> memory(cpu(), 100);
  const slot<const int> whole(100);
  std::vector<launch_binding> bindings;
  flow work = slow_copy(whole, output);
  for (int number = 0; number < 50; ++number) {
    const slot<int> own(1);
    work = work >> quick_copy(input, own);
    bindings.push_back(bind(own, memory.slice(number * 7 % 50, 1)));
  }
  const program compiled = compile(cpu(), work);
  CHECK_NOTHROW(compiled.run(bindings, bind(whole, memory.slice(50, 50))));
  CHECK_ERROR(compiled.run(bindings, bind(whole, memory.slice(49, 50))), usage_error, "overlaps");
}
