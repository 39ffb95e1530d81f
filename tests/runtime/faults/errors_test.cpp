// Each error has a message of its own, leaves CUDA no error to report, and leaves the user's data alone.
#include "runtime/faults/cuda_calls.hpp"
#include "runtime/faults/steps.hpp"

#include <functional>
#include <stdexcept>

using namespace weft;
using namespace weft::testing;

namespace {

/// Another GPU, whose memory is really the test device's.
class second_gpu final : public detail::memory_backend {
public:
  std::string name() const override { return "gpu 1"; }
  int ordinal() const noexcept override { return 1; }
  std::unique_ptr<detail::allocation> allocate(std::size_t bytes, detail::memory_space space) override {
    return real_.allocate(bytes, space);
  }

private:
  memory_backend& real_ = backend_of(test_device());
};

struct user_data {
  /// `attempt(options)` must throw an `Error` that holds `words`.
  template <class Error>
  void check_harmless(const char* words, const std::function<void(const compile_options&)>& attempt) const {
    for (const setting& one : passes_on_and_off()) {
      INFO(one.name, ": ", std::string(words));
      CHECK_ERROR(attempt(one.options), Error, words);
      if (on_gpu())
        CHECK(cudaGetLastError() == cudaSuccess);
      CHECK(kept.to_host() == iota<int>(1000));
      compile(test_device(), add_to_all(kept, 1) >> add_to_all(kept, -1), one.options).run();
    }
  }

  /// The same for compiling and running `work` before a step that would change the data.
  template <class Error>
  void check_harmless(const char* words, const flow& work) const {
    check_harmless<Error>(words, [&](const compile_options& options) {
      compile(test_device(), work >> add_to_all(kept, 1), options).run();
    });
  }

  buffer<int> kept{test_device(), iota<int>(1000)};
};

} // namespace

TEST_CASE_FIXTURE(user_data, "a refusal, a failed step and a loop's limit are harmless") {
  const var<int> zero(test_device());
  check_harmless<usage_error>("give element arguments equal sizes",
                              copy_all(kept.slice(0, 5), kept.slice(5, 6)));
  check_harmless<usage_error>("is not bound", add_to_all(slot<int>(10), 1));
  check_harmless<device_error>("on purpose", fail_unless(zero));
  check_harmless<iteration_limit>("after 3 passes", loop_while(true, flow()).fail_after(3));
  check_harmless<std::range_error>("on purpose", on_host([] { throw std::range_error("on purpose"); }));
}

TEST_CASE_FIXTURE(user_data, "running out of memory is harmless, and says what to do") {
  check_harmless<error>("free other buffers, or use a smaller problem", [](const compile_options&) {
    const buffer<char> huge(test_device(), index_t{1} << 46);
  });
  if (on_gpu())
    check_harmless<cuda_error>("bytes of device memory: out of memory", use_scratch(std::size_t{1} << 44));
}

TEST_CASE_FIXTURE(user_data, "buffers and vars of two devices are refused in one program") {
  second_gpu other;
  const buffer<int> elsewhere(device(other), 1000);
  check_harmless<usage_error>("names a buffer or var of gpu 1, but the program is for",
                              copy_all(elsewhere, kept));
  check_harmless<usage_error>("make all of a program's data on the device that runs it",
                              add_to_var(var<int>(device(other)), 1));
}

TEST_CASE_FIXTURE(user_data, "views of host memory and of another GPU's are refused" * gpu_only()) {
  std::vector<int> pageable(1000);
  check_harmless<usage_error>("pageable host memory, which a GPU cannot reach; copy(...) it",
                              add_to_all(view(pageable), 1));
  const interception on_second_gpu([](const cuda_call& call) {
    const cudaError_t status = call.proceed();
    if (call.name == "cudaPointerGetAttributes")
      static_cast<cudaPointerAttributes*>(call.result)->device = 1;
    return status;
  });
  check_harmless<usage_error>("views the memory of another device", add_to_all(view(kept.data(), 1000), 1));
}

TEST_CASE_FIXTURE(user_data,
                  "a captured call that waits, throws or fails in a branch is harmless" * gpu_only()) {
  const auto waits = [](cudaStream_t stream) { static_cast<void>(cudaStreamSynchronize(stream)); };
  const auto throws = [](cudaStream_t) { throw std::runtime_error("on purpose"); };
  const auto fails = [](cudaStream_t stream) { static_cast<void>(cudaEventRecord(nullptr, stream)); };
  check_harmless<usage_error>("do not synchronise", when(true, capture(waits)));
  check_harmless<usage_error>("it threw while it was recorded: on purpose", when(true, capture(throws)));
  check_harmless<usage_error>("a CUDA call in it failed", when(true, capture(fails)));
}
