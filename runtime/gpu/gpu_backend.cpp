#include "runtime/gpu/gpu_backend.hpp"

#include "runtime/cuda/gpu_memory.hpp"
#include "runtime/cuda/gpu_target.hpp"
#include "runtime/gpu/graph_executor.hpp"
#include "runtime/gpu/instantiate.hpp"

#include <weft/dsl/core/errors.hpp>
#include <weft/runtime/devices.hpp>

#include <fmt/format.h>

#include <map>
#include <mutex>

namespace weft {
namespace detail {
namespace {

/// ELSE, SWITCH and empty bodies came with this driver.
constexpr int oldest_driver = 12080;

std::string version_text(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

int driver_version() {
  int version = 0;
  const cudaError_t status = cudaDriverGetVersion(&version);
  if (status == cudaErrorStubLibrary)
    ignore_failure(status);
  else
    check(status, "asking for the driver's version");
  return version;
}

[[noreturn]] void refuse_driver(int version) {
  throw cuda_error(fmt::format("no usable GPU: the NVIDIA driver supports CUDA {}, and this program needs "
                               "{}; update the driver, or use cpu()",
                               version_text(version),
                               version_text(std::max(oldest_driver, CUDART_VERSION / 1000 * 1000))),
                   cudaErrorInsufficientDriver);
}

std::string name_gpu(int ordinal) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, ordinal), "reading the GPU's properties");
  return fmt::format("gpu {} ({})", ordinal, properties.name);
}

class gpu_backend final : public device_backend {
public:
  explicit gpu_backend(int ordinal)
      : ordinal_(ordinal), description_(describe_gpu(ordinal, name_gpu(ordinal), driver_version())) {}

  std::string name() const override { return description_.name; }
  int ordinal() const noexcept override { return ordinal_; }

  std::unique_ptr<allocation> allocate(std::size_t bytes, memory_space space) override {
    return gpu_memory::of(ordinal_)->allocate(bytes, space);
  }

  target describe() override { return as_context_has_it(description_); }

  std::unique_ptr<executor> instantiate(graph_description graph, const ir& program,
                                        const compile_options& /*options*/) override {
    return make_graph_executor(std::move(graph), program);
  }

  bool allows_in_body(const graph_node& held, const ir& program) override {
    return held.kernel != nullptr || instantiates_in_body(held, program);
  }

private:
  int ordinal_;
  target description_;
};

} // namespace

device_backend& gpu_runtime(int ordinal) {
  // Never destroyed, so that a static buffer can still give its memory back.
  static auto& backends = *new std::map<int, gpu_backend>;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  return backends.try_emplace(ordinal, ordinal).first->second;
}

} // namespace detail

int gpu_count() {
  using namespace detail;
  const int driver = driver_version();
  if (driver == 0)
    return 0;
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  ignore_failure(status);
  if (status == cudaErrorNoDevice || status == cudaErrorStubLibrary)
    return 0;
  if (status == cudaErrorInsufficientDriver)
    refuse_driver(driver);
  check(status, "counting the GPUs");
  return count;
}

device gpu(int ordinal) {
  using namespace detail;
  const int count = gpu_count();
  if (count == 0)
    throw cuda_error(driver_version() == 0
                         ? "no usable GPU: no NVIDIA driver is installed; install one, or use cpu()"
                         : "no usable GPU: the driver sees none; check nvidia-smi and "
                           "CUDA_VISIBLE_DEVICES, or use cpu()",
                     cudaErrorNoDevice);
  if (ordinal < 0 || ordinal >= count)
    throw usage_error(fmt::format("there is no gpu({}); give an ordinal from 0 to {}", ordinal, count - 1));
  if (driver_version() < oldest_driver)
    refuse_driver(driver_version());

  const context_scope scope(gpu_context::primary(ordinal));
  return device(gpu_runtime(ordinal));
}

device best_device() { return gpu_count() > 0 ? gpu(0) : cpu(); }

} // namespace weft
