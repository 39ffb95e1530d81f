#include "runtime/cuda/gpu_context.hpp"

#include <weft/runtime/detail/library_handle.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <mutex>
#include <string>

namespace weft::detail {
namespace {

/// A handle belongs to the context that is current when it is made.
struct lent_handle {
  std::string library;
  gpu_context context;
  void* handle = nullptr;
  bool is_lent = true;
};

struct handle_pool {
  std::mutex mutex;
  std::list<lent_handle> handles;
};

/// Never destroyed, so that a static handle can still be given back.
handle_pool& shared_pool() {
  static auto* const shared = new handle_pool;
  return *shared;
}

/// One that is free, or else a place for a new one.
lent_handle& take(std::string_view library, const gpu_context& context) {
  handle_pool& pool = shared_pool();
  const std::scoped_lock lock(pool.mutex);
  const auto spare = std::ranges::find_if(pool.handles, [&](const lent_handle& held) {
    return !held.is_lent && held.library == library && held.context == context;
  });
  if (spare == pool.handles.end())
    return pool.handles.emplace_back(lent_handle{.library = std::string(library), .context = context});
  spare->is_lent = true;
  return *spare;
}

void give_back(lent_handle* lent) {
  const std::scoped_lock lock(shared_pool().mutex);
  lent->is_lent = false;
}

} // namespace

void throw_library_error(std::string_view library, std::string_view status) {
  throw error(fmt::format("{} failed with {}; check the call's arguments", library, status));
}

std::shared_ptr<void> borrow_library_handle(device where, std::string_view library, void* (*create)(),
                                            void (*reset)(void*)) {
  if (!where.is_gpu())
    throw usage_error(std::string(library) +
                      " runs only on a GPU; for cpu(), write the step with each(...) or tiles(...)");
  const gpu_context context = gpu_context::of_caller(where.ordinal());
  const std::shared_ptr<lent_handle> lent(&take(library, context), give_back);
  in_context(context, [&] {
    if (lent->handle == nullptr)
      lent->handle = create();
    else
      reset(lent->handle);
  });
  return {lent, lent->handle};
}

} // namespace weft::detail
