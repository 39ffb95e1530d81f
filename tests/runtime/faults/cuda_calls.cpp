#include "runtime/faults/cuda_calls.hpp"

#include <type_traits>
#include <utility>

namespace weft::testing {
namespace {

std::function<cudaError_t(const cuda_call&)> current_handler;

template <class First, class... Rest>
void* result_among([[maybe_unused]] First first, Rest... /*rest*/) {
  if constexpr (std::is_convertible_v<First, void*>)
    return first; // NOLINT(bugprone-multi-level-implicit-pointer-conversion): a handle is a result too.
  else
    return nullptr;
}

template <auto Real, const char* Name, class... Arguments>
cudaError_t intercept(Arguments... arguments) {
  if (!current_handler)
    return Real(arguments...);
  const auto proceed = [&] { return Real(arguments...); };
  return current_handler({.name = Name, .result = result_among(arguments...), .proceed = std::cref(proceed)});
}

} // namespace

interception::interception(std::function<cudaError_t(const cuda_call&)> handler) {
  current_handler = std::move(handler);
}

interception::~interception() { current_handler = nullptr; }

// An indirect function gives the linker's name to an instantiation, so no call's parameters are spelt out.
// The loader resolves it before any sanitizer has started. NOLINTBEGIN(bugprone-macro-parentheses,
// bugprone-reserved-identifier, misc-use-internal-linkage, readability-identifier-naming)
#define WEFT_INTERCEPT(call)                                                                                 \
  extern "C" decltype(call) __real_##call;                                                                   \
  constexpr char name_of_##call[] = #call;                                                                   \
  extern "C" __attribute__((no_sanitize("address", "thread", "undefined"))) decltype(&call)                  \
  resolve_##call() {                                                                                         \
    return intercept<__real_##call, name_of_##call>;                                                         \
  }                                                                                                          \
  extern "C" decltype(call) __wrap_##call __attribute__((ifunc("resolve_" #call)));
WEFT_CUDA_CALLS
// NOLINTEND(bugprone-macro-parentheses, bugprone-reserved-identifier, misc-use-internal-linkage,
// readability-identifier-naming)

} // namespace weft::testing
