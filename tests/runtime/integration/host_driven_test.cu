// The host-driven executor.
#include "runtime/integration/steps.hpp"
#include "support/add_amount.hpp"

#include <algorithm>
#include <chrono>
#include <cstdlib>

using namespace weft;
using namespace weft::testing;

namespace {

constexpr compile_options host_driven{.host_drives = host_control::everything};
constexpr compile_options where_needed{.host_drives = host_control::forbidden_bodies};

index_t runs_of(const run_profile& profile, std::string_view name) {
  for (const run_profile::row& row : profile.rows)
    if (row.name.starts_with(name))
      return row.runs;
  return -1;
}

} // namespace

TEST_CASE("the host drives nested constructs, and counts and times each step") {
  const buffer<int> x(test_device(), 5000);
  const buffer<int> y(test_device(), 5000);
  const var<int> pass(test_device());
  const flow body =
      choose_by(pass, each(inout(y), 1, add_amount{}).named("arm\n")) >>
      when(pass == 1, fill(x, 1) >> double_below(x, 100)).otherwise(each(inout(y), 10, add_amount{}));
  const program driven =
      compile(test_device(), fill(y, 0) >> repeat(8, body).counting(pass).named("outer"), host_driven);
  for (int launch = 0; launch < 2; ++launch) {
    CHECK(driven.run().passes("double") == 7);
    CHECK(x.to_host() == std::vector(5000, 128));
    CHECK(y.to_host() == std::vector(5000, 72));
  }
  const run_profile profile = driven.profile();
  CHECK(runs_of(profile, "repeat \"outer\"") == 16);
  CHECK(runs_of(profile, "loop_while \"double\"") == 14);
  CHECK(runs_of(profile, "match 1") == 4);
  CHECK(profile.table().find("each \"arm\\x0a\"") != std::string::npos);
  CHECK(profile.rows.front().microseconds > 0);
  CHECK(std::ranges::count(profile.table(), '\n') == std::ssize(profile.rows) + 1);
  CHECK_ERROR(driven.native_graph(), usage_error, "not one CUDA graph");
}

TEST_CASE("the host launches a batch as one kernel, unless the options choose conditional loops") {
  const buffer<int> x(test_device(), 6);
  const flow work = fill(x, 0) >> batched(6, [&](const var<index_t>& k) {
                      return repeat(k, each(inout(x.slice(k, 1)), 1, add_amount{})).named("inner");
                    });
  for (const loop_form form : {loop_form::automatic, loop_form::conditional}) {
    const program driven =
        compile(test_device(), work, {.loops = form, .host_drives = host_control::everything});
    driven.run();
    CHECK(x.to_host() == iota<int>(6));
    CHECK(runs_of(driven.profile(), "repeat \"inner\"") == (form == loop_form::conditional ? 15 : -1));
  }
}

TEST_CASE("a host-driven launch can fail, time out and run again") {
  const buffer<int> x(test_device(), {1});
  const program driven =
      compile(test_device(), require(x[0] >= 0, "negative") >> double_below(x, 100), host_driven);
  x.copy_from({-1});
  CHECK_ERROR(driven.run(), device_error, "negative");
  x.copy_from({0});
  CHECK(driven.run(timeout(std::chrono::milliseconds(5))).outcome == run_outcome::timed_out);
  x.copy_from({3});
  const launch_handle on_stream = driven.launch(cudaStreamPerThread);
  CHECK((on_stream.ready() || !on_gpu()));
  on_stream.wait();
  CHECK(x.to_host() == std::vector{192});
}

TEST_CASE("the host drives only the loops whose bodies CUDA forbids" * uninstrumented()) {
  const buffer<int> x(test_device(), {1});
  std::vector<int> seen;
  std::vector<int> last(1);
  const flow work =
      repeat(2, double_below(x, 100) >> each(inout(x), -120, add_amount{}) >> copy(x, view(last)) >>
                    on_host(x[0], [&seen](int value) { seen.push_back(value); }))
          .named("outer");
  if (on_gpu())
    CHECK(refusal(work) == doctest::Contains("set host_drives"));
  compile_options options = where_needed;
  options.loops = loop_form::conditional;
  const program driven = compile(test_device(), work, options);
  driven.run();
  CHECK(seen == std::vector{8, 8});
  CHECK(last == std::vector{8});
  CHECK(runs_of(driven.profile(), "repeat \"outer\"") == 2);
  CHECK(runs_of(driven.profile(), "loop_while") == -1);
  CHECK_ERROR(compile(test_device(), double_below(x, 9), where_needed).profile(), usage_error,
              "only a program");
}

TEST_CASE("a captured allocation runs in a loop that the host drives" * gpu_only()) {
  const buffer<int> x(gpu(), {5});
  const auto allocates = capture(updates(x), [](cudaStream_t stream, int* data) {
    void* room = nullptr;
    CHECK(cudaMallocAsync(&room, sizeof(int), stream) == cudaSuccess);
    CHECK(cudaMemcpyAsync(room, data, sizeof(int), cudaMemcpyDefault, stream) == cudaSuccess);
    CHECK(cudaFreeAsync(room, stream) == cudaSuccess);
  });
  compile(gpu(), repeat(20, allocates >> each(inout(x), 1, add_amount{})), where_needed).run();
  CHECK(x.to_host() == std::vector{25});
}

TEST_CASE("an environment variable chooses the host-driven executor") {
  const buffer<int> x(test_device(), {1});
  const flow work = double_below(x, 100);
  setenv("WEFT_HOST_DRIVEN", "yes", 1);
  CHECK(refusal(work) == doctest::Contains("set it to 1 or 0"));
  setenv("WEFT_HOST_DRIVEN", "1", 1);
  const program driven = compile(test_device(), work);
  unsetenv("WEFT_HOST_DRIVEN");
  driven.run();
  CHECK(runs_of(driven.profile(), "loop_while") == 7);
}
