// Nothing can use the GPU after one of these cases, so each needs a process of its own.
#include "runtime/faults/steps.hpp"

using namespace weft;
using namespace weft::testing;

namespace {

void check_lost_context(const compile_options& options) {
  constexpr const char* lost = "the CUDA context is lost with all its data, and the process has to restart";
  const buffer<int> a(gpu(), 1000);
  const pinned_buffer<int> pinned(gpu(), 1 << 20);
  const program innocent = compile(gpu(), add_to_all(a, 1), options);
  const program faulty = compile(gpu(), repeat(3, add_to_all(a, 1) >> write_through_bad_pointer()), options);
  const launch_handle unwatched = innocent.launch();
  const launch_handle launch = faulty.launch(timeout(std::chrono::seconds(30)));

  CHECK(launch.wait_for(std::chrono::seconds(30)));
  CHECK_ERROR(launch.wait(), cuda_error, lost);
  CHECK_ERROR(launch.wait(), cuda_error, "cudaErrorIllegalAddress");
  CHECK_ERROR(innocent.run(), cuda_error, lost);
  CHECK_ERROR(a.to_host(), cuda_error, lost);
  CHECK_ERROR(buffer<int>(gpu(), 1), cuda_error, lost);
  CHECK_ERROR(static_cast<void>(compile(gpu(), add_to_all(a, 1), options)), cuda_error, lost);
}

} // namespace

TEST_CASE("an illegal address loses the context, and destructors survive that, with the passes on" *
          gpu_only()) {
  CHECK_NOTHROW(check_lost_context({}));
}

TEST_CASE("the same with the passes off" * gpu_only()) {
  CHECK_NOTHROW(check_lost_context(compile_options::unoptimised()));
}
