#include "runtime/cuda/retired.hpp"

#include "runtime/cuda/cuda_check.hpp"

#include <atomic>
#include <utility>

namespace weft::detail {
namespace {

struct kept_object {
  std::shared_ptr<const void> object;
  kept_object* next = nullptr;
};

/// A list that needs neither memory nor a destructor, since CUDA may add to it while the process exits.
constinit std::atomic<kept_object*> retired = nullptr;

void retire(void* kept) noexcept {
  auto* const added = static_cast<kept_object*>(kept);
  while (!retired.compare_exchange_weak(added->next, added)) {
  }
}

} // namespace

void keep_with_graph(cudaGraph_t graph, std::shared_ptr<const void> object) {
  constexpr std::string_view keeping = "giving a graph the workflow's memory";
  auto kept = std::make_unique<kept_object>(kept_object{.object = std::move(object)});
  cudaUserObject_t owner = nullptr;
  check(cudaUserObjectCreate(&owner, kept.get(), retire, 1, cudaUserObjectNoDestructorSync), keeping);
  static_cast<void>(kept.release());
  const cudaError_t status = cudaGraphRetainUserObject(graph, owner);
  ignore_failure(cudaUserObjectRelease(owner));
  check(status, keeping);
}

void release_retired() {
  for (kept_object* next = retired.exchange(nullptr); next != nullptr;)
    next = std::unique_ptr<kept_object>(next)->next;
}

} // namespace weft::detail
