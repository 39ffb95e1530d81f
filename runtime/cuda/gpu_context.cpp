#include "runtime/cuda/gpu_context.hpp"

#include "runtime/cuda/cuda_check.hpp"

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
  if (primary_ == nullptr)
    return false;
  unsigned flags = 0;
  int active = 1;
  unsigned long long id = primary_id_;
  CUresult status = driver().primary_state(ordinal_, &flags, &active);
  if (status == CUDA_SUCCESS && active != 0)
    status = driver().context_id(primary_, &id);
  if (status == CUDA_SUCCESS)
    return active != 0 && id == primary_id_;
  // Any other error is that of a fault on the device, which the context's next call is to report.
  return status != CUDA_ERROR_DEINITIALIZED && status != CUDA_ERROR_CONTEXT_IS_DESTROYED &&
         status != CUDA_ERROR_INVALID_CONTEXT;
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

} // namespace weft::detail
