#include <weft/algorithms/detail/recorder.hpp>
#include <weft/dsl/core/errors.hpp>
#include <weft/dsl/core/storage.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <string>

namespace weft::detail {

void recorder::copy(void* to, const void* from, std::size_t bytes) const {
  if (recording_)
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_));
}

void* recorder::take_bytes(std::size_t bytes) {
  const std::size_t start = used_;
  // Given a null pointer, CUB would report a size and do nothing, so no piece is empty.
  used_ += round_up(std::max<std::size_t>(bytes, 1), scratch_alignment);
  if (!recording_)
    return nullptr;
  if (used_ > scratch_.size())
    throw internal_error(fmt::format("{} needs more scratch than it asked for", name_));
  return scratch_.data() + start;
}

void recorder::launch_entry(const void* entry, index_t blocks, void** parameters) const {
  if (recording_)
    check(cudaLaunchKernel(entry, static_cast<unsigned>(blocks), block_threads, parameters, 0, stream_));
}

void recorder::check(cudaError_t status) const {
  if (status == cudaSuccess)
    return;
  // Left pending, the error would be blamed on the next call that CUB makes.
  (void)cudaGetLastError();
  throw cuda_error(fmt::format("{} could not be set up on the GPU: {}; check that the program is built for "
                               "this GPU, and that no earlier CUDA call failed",
                               name_, cudaGetErrorString(status)),
                   status);
}

} // namespace weft::detail
