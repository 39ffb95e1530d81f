#include "runtime/cuda/kernel_cache.hpp"

#include "lowering/ptx/print_ptx.hpp"
#include "runtime/cuda/cuda_check.hpp"
#include "runtime/cuda/gpu_context.hpp"

#include <fmt/format.h>
#include <range/v3/action/sort.hpp>
#include <range/v3/action/unique.hpp>

#include <array>
#include <atomic>
#include <future>
#include <mutex>
#include <string_view>
#include <thread>
#include <unordered_map>

namespace weft::detail {
namespace {

/// The driver assembles no faster on more.
constexpr std::size_t max_assembling_threads = 8;

bool blames_the_text(cudaError_t status) {
  return status == cudaErrorInvalidPtx || status == cudaErrorUnsupportedPtxVersion ||
         status == cudaErrorNoKernelImageForDevice || status == cudaErrorSharedObjectSymbolNotFound ||
         status == cudaErrorSharedObjectInitFailed;
}

class cached_kernel {
public:
  cached_kernel(std::string text, const gpu_context& context) : text_(std::move(text)), context_(context) {}
  cached_kernel(const cached_kernel&) = delete;
  cached_kernel& operator=(const cached_kernel&) = delete;

  ~cached_kernel() {
    if (library_ != nullptr)
      ignore_failure(cudaLibraryUnload(library_));
  }

  std::string_view text() const { return text_; }
  const gpu_context& context() const { return context_; }
  /// Null until it is loaded.
  const void* entry() const { return entry_; }

  void load() {
    const std::scoped_lock lock(mutex_);
    if (entry_ != nullptr)
      return;
    // The driver may write to the log for as long as the library is loaded.
    std::array options{cudaJitErrorLogBuffer, cudaJitErrorLogBufferSizeBytes};
    values_ = {log_.data(), reinterpret_cast<void*>(log_.size() - 1)}; // NOLINT(performance-no-int-to-ptr)
    if (library_ == nullptr)
      check_step(cudaLibraryLoadData(&library_, text_.c_str(), options.data(), values_.data(), options.size(),
                                     nullptr, nullptr, 0));
    cudaKernel_t kernel = nullptr;
    check_step(cudaLibraryGetKernel(&kernel, library_, generated_kernel_name));
    // Loading is lazy, and this puts it into the context now and on this thread.
    cudaFuncAttributes attributes{};
    check_step(cudaFuncGetAttributes(&attributes, kernel));
    entry_ = kernel;
  }

  /// Guarded by the cache's mutex.
  std::uint64_t last_use = 0;

private:
  void check_step(cudaError_t status) const {
    ignore_failure(status);
    if (blames_the_text(status))
      throw assembly_error(
          fmt::format("the driver cannot assemble a generated kernel; update the driver. It says: {}\n{}",
                      cudaGetErrorString(status), log_.data()));
    check(status, "assembling a generated kernel");
  }

  std::string text_;
  gpu_context context_;
  std::mutex mutex_;
  std::array<char, 1024> log_{};
  std::array<void*, 2> values_{};
  cudaLibrary_t library_ = nullptr;
  std::atomic<const void*> entry_ = nullptr;
};

using kernel_list = std::vector<std::shared_ptr<cached_kernel>>;

class kernel_cache {
public:
  std::shared_ptr<cached_kernel> find_or_add(std::string text, const gpu_context& context) {
    const std::scoped_lock lock(mutex_);
    const auto [first, last] = by_text_.equal_range(text);
    auto found =
        std::find_if(first, last, [&](const auto& entry) { return entry.second->context() == context; });
    if (found == last) {
      const auto added = std::make_shared<cached_kernel>(std::move(text), context);
      found = by_text_.emplace(added->text(), added);
    }
    found->second->last_use = ++uses_;
    return found->second;
  }

  /// Takes out the kernels that no program uses, if their GPU was reset or too many have been used since.
  kernel_list take_surplus() {
    const std::scoped_lock lock(mutex_);
    std::vector<decltype(by_text_)::iterator> spare;
    for (auto entry = by_text_.begin(); entry != by_text_.end(); ++entry)
      if (entry->second.use_count() == 1)
        spare.push_back(entry);
    ranges::actions::sort(spare, std::greater{}, [](const auto& entry) { return entry->second->last_use; });
    kernel_list surplus;
    for (std::size_t age = 0; age < spare.size(); ++age)
      if (age >= max_spare_kernels || !spare[age]->second->context().exists())
        surplus.push_back(std::move(by_text_.extract(spare[age]).mapped()));
    return surplus;
  }

private:
  std::mutex mutex_;
  std::unordered_multimap<std::string_view, std::shared_ptr<cached_kernel>> by_text_;
  std::uint64_t uses_ = 0;
};

/// Never destroyed, since the end of the process must not wait for a running kernel.
kernel_cache& shared_cache() {
  static auto* const shared = new kernel_cache;
  return *shared;
}

void load_all(const kernel_list& missing) {
  std::atomic<std::size_t> taken = 0;
  const auto work = [&, context = missing.front()->context()] {
    const context_scope scope(context);
    for (std::size_t next = taken++; next < missing.size(); next = taken++)
      missing[next]->load();
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 <
         std::min({missing.size(), max_assembling_threads, std::size_t{std::thread::hardware_concurrency()}}))
    helpers.push_back(std::async(std::launch::async, work));
  work();
  for (std::future<void>& helper : helpers)
    helper.get();
}

} // namespace

std::vector<assembled_kernel> assemble(std::vector<std::string> texts) {
  kernel_list kernels(texts.size());
  kernel_list missing;
  for (std::size_t index = 0; index < texts.size(); ++index) {
    if (texts[index].empty())
      continue;
    kernels[index] =
        shared_cache().find_or_add(std::move(texts[index]), gpu_context::in_scope().as_primary());
    if (kernels[index]->entry() == nullptr)
      missing.push_back(kernels[index]);
  }
  if (!missing.empty()) {
    shared_cache().take_surplus().clear();
    load_all(ranges::actions::unique(ranges::actions::sort(missing)));
  }
  std::vector<assembled_kernel> entries;
  entries.reserve(kernels.size());
  for (const std::shared_ptr<cached_kernel>& kernel : kernels)
    entries.emplace_back(kernel, kernel ? kernel->entry() : nullptr);
  return entries;
}

} // namespace weft::detail
