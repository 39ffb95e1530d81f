#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <optional>
#include <utility>

namespace weft::detail {

/// One run of a conditional node by the host, which chooses its bodies as CUDA would.
class conditional_run {
public:
  conditional_run(cudaGraphConditionalNodeType type, std::size_t bodies) : type_(type), bodies_(bodies) {}

  /// The body to run now that the handle has this value, or nothing once the node has ended.
  std::optional<std::size_t> next_body(unsigned handle) {
    if (std::exchange(has_chosen_, true) && type_ != cudaGraphCondTypeWhile)
      return std::nullopt;
    const std::size_t of_truth = handle != 0 ? 0 : 1;
    const std::size_t chosen = type_ == cudaGraphCondTypeSwitch ? handle : of_truth;
    return chosen < bodies_ ? std::optional(chosen) : std::nullopt;
  }

private:
  cudaGraphConditionalNodeType type_;
  std::size_t bodies_;
  bool has_chosen_ = false;
};

} // namespace weft::detail
