// Machines that cannot run weft, as the CUDA runtime would describe them.
#include "runtime/faults/cuda_calls.hpp"
#include "runtime/faults/steps.hpp"

using namespace weft;
using namespace weft::testing;

namespace {

/// Counting its GPUs gives `counted`, and on success one.
interception machine_with(int driver, cudaError_t counted) {
  return interception([=](const cuda_call& call) {
    if (call.name == "cudaDriverGetVersion") {
      *static_cast<int*>(call.result) = driver;
      return cudaSuccess;
    }
    REQUIRE(call.name == "cudaGetDeviceCount");
    *static_cast<int*>(call.result) = counted == cudaSuccess ? 1 : 0;
    return counted;
  });
}

} // namespace

TEST_CASE("with no driver, gpu() says to install one and best_device() is the CPU") {
  const interception machine = machine_with(0, cudaErrorInsufficientDriver);
  CHECK_ERROR(gpu(), cuda_error, "no NVIDIA driver is installed; install one, or use cpu()");
  CHECK(best_device() == cpu());
}

TEST_CASE("with a driver that sees no GPU, gpu() says where to look") {
  const interception machine = machine_with(CUDART_VERSION, cudaErrorNoDevice);
  CHECK_ERROR(gpu(), cuda_error, "check nvidia-smi and CUDA_VISIBLE_DEVICES");
  CHECK(best_device() == cpu());
}

TEST_CASE(
    "a driver older than 12.8 is refused, whether or not the runtime accepts it, and the CPU still works") {
  for (const cudaError_t counted : {cudaSuccess, cudaErrorInsufficientDriver}) {
    const interception machine = machine_with(12'040, counted);
    CHECK_ERROR(gpu(), cuda_error, "the NVIDIA driver supports CUDA 12.4, and this program needs 1");
    CHECK_ERROR(best_device(), cuda_error, "update the driver, or use cpu()");
    const buffer<int> a(cpu(), {1});
    compile(cpu(), add_to_all(a, 2)).run();
    CHECK(a.to_host() == std::vector{3});
  }
}
