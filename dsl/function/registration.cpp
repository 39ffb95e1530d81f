#include <weft/dsl/function/registration.hpp>

#include <mutex>
#include <string_view>
#include <unordered_map>

namespace weft::detail {
namespace {

struct registry {
  std::mutex mutex;
  std::unordered_map<const void*, registered_kernel> snippets;
  std::uint64_t files = 0;
};

/// Never destroyed, so that a static object can still compile a program.
registry& shared_registry() {
  static auto* const shared = new registry;
  return *shared;
}

} // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): before `main`, nothing could catch it.
void note_kernel(const void* kernel, const char* name, const void* fat_binary, std::uint64_t& file) noexcept {
  if (std::string_view(name).find("4weft6detail14snippet_kernel") == std::string_view::npos)
    return;
  registry& known = shared_registry();
  const std::scoped_lock lock(known.mutex);
  if (file == 0)
    file = ++known.files;
  known.snippets[kernel] = {.name = name, .fat_binary = fat_binary, .file = file};
}

registered_kernel find_snippet(const void* kernel) {
  registry& known = shared_registry();
  const std::scoped_lock lock(known.mutex);
  const auto found = known.snippets.find(kernel);
  return found != known.snippets.end() ? found->second : registered_kernel{};
}

} // namespace weft::detail
