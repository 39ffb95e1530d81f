#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <source_location>
#include <string>
#include <type_traits>
#include <vector>

namespace bench {

/// Throws `std::runtime_error`, naming the error and the caller's line, unless `status` is success.
void check_cuda(cudaError_t status, std::source_location where = std::source_location::current());

/// The card and the CUDA versions. Throws where there is no usable GPU.
std::string describe_gpu();

int gpu_attribute(cudaDeviceAttr attribute);
int multiprocessor_count();

/// A destructor cannot throw, so a failure to release goes to standard error.
void report_release(cudaError_t status) noexcept;

template <auto Release>
struct releaser {
  template <class Handle>
  void operator()(Handle handle) const noexcept {
    report_release(Release(handle));
  }
};

/// Owns a CUDA handle, which is always a pointer.
template <class Handle, auto Release>
using owned = std::unique_ptr<std::remove_pointer_t<Handle>, releaser<Release>>;

using owned_stream = owned<cudaStream_t, cudaStreamDestroy>;
owned_stream make_stream();

/// Device memory, uninitialised. Transfers use the default stream, which `make_stream`'s do not wait for.
template <class T>
class device_array {
public:
  explicit device_array(std::size_t size) : size_(size) {
    void* memory = nullptr;
    check_cuda(cudaMalloc(&memory, bytes()));
    memory_.reset(memory);
  }
  explicit device_array(const std::vector<T>& values) : device_array(values.size()) { upload(values); }

  T* data() const { return static_cast<T*>(memory_.get()); }
  std::size_t size() const { return size_; }

  void clear() const { check_cuda(cudaMemset(data(), 0, bytes())); }

  void clear(cudaStream_t stream) const { check_cuda(cudaMemsetAsync(data(), 0, bytes(), stream)); }

  /// `values` holds `size()` elements.
  void upload(const std::vector<T>& values) const {
    if (size_ != 0)
      check_cuda(cudaMemcpy(data(), values.data(), bytes(), cudaMemcpyHostToDevice));
  }

  std::vector<T> download() const {
    std::vector<T> values(size_);
    check_cuda(cudaMemcpy(values.data(), data(), bytes(), cudaMemcpyDeviceToHost));
    return values;
  }

private:
  std::size_t bytes() const { return size_ * sizeof(T); }

  std::size_t size_;
  owned<void*, cudaFree> memory_;
};

} // namespace bench
