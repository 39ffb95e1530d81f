#include "lowering/snippets/snippet_library.hpp"

#include "lowering/snippets/fat_binary.hpp"

#include <mutex>
#include <tuple>
#include <utility>

namespace weft::detail {
namespace {

struct file_code {
  std::variant<ptx_module, missing_ptx> module;
  std::map<const void*, std::optional<snippet>> snippets;
};

struct library {
  std::mutex mutex;
  std::map<std::tuple<const void*, std::uint64_t, int, int>, file_code> files;
};

} // namespace

std::variant<ptx_module, missing_ptx> choose_module(std::span<const std::byte> fat_binary,
                                                    const ptx_dialect& reader) {
  missing_ptx reason = missing_ptx::not_built;
  for (const ptx_entry& entry : ptx_entries(fat_binary)) {
    if (std::cmp_greater(entry.architecture, reader.architecture))
      continue;
    const std::optional<std::string> text = unpack(entry);
    std::optional<ptx_module> module = text ? read_module(*text) : std::nullopt;
    if (!module)
      reason = missing_ptx::unreadable;
    else if (module->is_debug)
      reason = missing_ptx::debug_build;
    else if (module->dialect.version > reader.version)
      reason = missing_ptx::too_new;
    else if (module->dialect.suffix == 0 || reader.suffix == 0 ||
             module->dialect.architecture == reader.architecture)
      return std::move(*module);
  }
  return reason;
}

std::variant<const snippet*, missing_ptx> snippet_of(const function_type& function,
                                                     const ptx_dialect& reader) {
  const registered_kernel registered = function.find(function.snippet);
  if (registered.name == nullptr)
    return missing_ptx::unreadable;
  // Never destroyed, so that a static program can still use it.
  static auto& known = *new library;
  const std::scoped_lock lock(known.mutex);
  const std::tuple key(registered.fat_binary, registered.file, reader.architecture, reader.version);
  if (!known.files.contains(key))
    known.files[key].module = choose_module(fat_binary_at(registered.fat_binary), reader);
  file_code& file = known.files[key];
  if (const auto* const reason = std::get_if<missing_ptx>(&file.module))
    return *reason;
  if (!file.snippets.contains(function.snippet))
    file.snippets[function.snippet] =
        read_snippet(std::get<ptx_module>(file.module), registered.name, function);
  if (const std::optional<snippet>& found = file.snippets[function.snippet])
    return &*found;
  return missing_ptx::unreadable;
}

} // namespace weft::detail
