#include "runtime/gpu_context.hpp"

#include "runtime/cuda_check.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

namespace weft::detail {
namespace {

constinit thread_local const gpu_context* innermost = nullptr;

CUcontext current_context() noexcept {
  CUcontext current = nullptr;
  return driver().current_context(&current) == CUDA_SUCCESS ? current : nullptr;
}

/// Returns the context that was current.
CUcontext switch_to(CUcontext wanted) noexcept {
  CUcontext previous = current_context();
  if (previous != wanted)
    driver().set_context(wanted);
  return previous;
}

} // namespace

gpu_context gpu_context::primary(int ordinal) {
  constexpr std::string_view starting = "starting the GPU";
  // Never destroyed, so that static objects can still use it.
  static auto& known = *new std::map<int, gpu_context>;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  gpu_context& context = known[ordinal];
  if (!context.exists()) {
    gpu_context made;
    made.ordinal_ = ordinal;
    check(cudaInitDevice(ordinal, 0, 0), starting);
    check_driver(driver().retain_primary(&made.primary_, ordinal), starting);
    check_driver(driver().context_id(made.primary_, &made.primary_id_), starting);
    context = made.as_primary();
  }
  return context;
}

gpu_context gpu_context::of_caller(int ordinal) {
  gpu_context found = primary(ordinal);
  CUcontext current = current_context();
  if (CUdevice device = -1; current != nullptr && current != found.handle_ &&
                            driver().context_device(&device) == CUDA_SUCCESS && device == ordinal)
    found.handle_ = current;
  return found;
}

gpu_context gpu_context::in_scope() noexcept { return innermost != nullptr ? *innermost : gpu_context(); }

gpu_context gpu_context::as_primary() const noexcept {
  gpu_context same = *this;
  same.handle_ = primary_;
  return same;
}

bool gpu_context::exists() const noexcept {
  unsigned flags = 0;
  int active = 0;
  unsigned long long id = 0;
  return primary_ != nullptr && driver().primary_state(ordinal_, &flags, &active) == CUDA_SUCCESS &&
         active != 0 && driver().context_id(primary_, &id) == CUDA_SUCCESS && id == primary_id_;
}

capture_mode_scope::capture_mode_scope(CUstreamCaptureMode mode) noexcept
    : other_(mode), entered_(driver().exchange_capture_mode(&other_) == CUDA_SUCCESS) {}

capture_mode_scope::~capture_mode_scope() {
  if (entered_)
    driver().exchange_capture_mode(&other_);
}

context_scope::context_scope(const gpu_context& context) noexcept
    : context_(context), outer_(std::exchange(innermost, &context_)), previous_(switch_to(context.handle())) {
}

context_scope::~context_scope() {
  relaxed_.reset();
  innermost = outer_;
  if (previous_ != context_.handle())
    driver().set_context(previous_);
}

int usable_multiprocessors(int whole_device) {
  auto count = static_cast<unsigned>(whole_device);
  if (CUdevResource share{};
      driver().context_resource(current_context(), &share, CU_DEV_RESOURCE_TYPE_SM) == CUDA_SUCCESS)
    count = std::min(count, share.sm.smCount);
  if (CUexecAffinityParam limit{};
      driver().context_affinity(&limit, CU_EXEC_AFFINITY_TYPE_SM_COUNT) == CUDA_SUCCESS &&
      limit.param.smCount.val > 0)
    count = std::min(count, limit.param.smCount.val);
  return static_cast<int>(count);
}

} // namespace weft::detail
