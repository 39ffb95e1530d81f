#include "runtime/launch/lower.hpp"

#include "lowering/codegen/print_kernel.hpp"
#include "lowering/ir/print_ir.hpp"
#include "lowering/ir/verify.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace weft::detail {
namespace {

std::string_view environment(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// The files that WEFT_DUMP asks for. Each plan has a folder of its own.
class dump_folder {
public:
  dump_folder() {
    static std::atomic<int> plans = 0;
    if (const std::filesystem::path root = environment("WEFT_DUMP"); !root.empty())
      path_ = root / fmt::format("{}-{}", getpid(), ++plans);
  }

  bool is_wanted() const { return !path_.empty(); }

  void write(const std::string& name, const std::string& text) const {
    std::error_code ignored;
    std::filesystem::create_directories(path_, ignored);
    if (!(std::ofstream(path_ / name) << text << std::flush))
      throw usage_error(
          fmt::format("cannot write {}; set WEFT_DUMP to a folder that can be written, or unset it",
                      (path_ / name).string()));
  }

private:
  std::filesystem::path path_;
};

loaded_plan lower_once(device where, const syntax_ptr& workflow, const target& description,
                       const compile_options& options, bool verifies) {
  const dump_folder dump;
  int passes = 0;
  plan made = make_plan(workflow, description, options, [&](std::string_view pass, const ir& program) {
    if (dump.is_wanted())
      dump.write(fmt::format("{:02}-{}.ir", passes++, pass), print_ir(program));
    if (verifies)
      verify(program, pass);
  });
  std::vector<std::string> texts;
  if (description.is_gpu() || dump.is_wanted())
    texts = print_kernels(made, description);
  for (std::size_t index = 0; dump.is_wanted() && index < texts.size(); ++index) {
    if (texts[index].empty())
      continue;
    dump.write(fmt::format("kernel{}.kir", index), print_kernel(std::get<kir::kernel>(made.kernels[index])));
    dump.write(fmt::format("kernel{}.ptx", index), texts[index]);
  }
  return {where, std::move(made),
          description.is_gpu() ? assemble(std::move(texts)) : std::vector<assembled_kernel>{}};
}

} // namespace

bool switch_is(const char* name, bool value) {
  const std::string_view asked = environment(name);
  if (!asked.empty() && asked != "0" && asked != "1")
    throw usage_error(
        fmt::format("{} has a value that weft does not know; set it to 1 or 0, or unset it", name));
  return asked == (value ? "1" : "0");
}

loaded_plan lower(device where, const syntax_ptr& workflow, const target& description,
                  const compile_options& options) {
  const bool verifies = switch_is("WEFT_VERIFY", true);
  target chosen = description;
  if (switch_is("WEFT_PASTE", false))
    chosen.pastes = pasting::turned_off;
  try {
    return lower_once(where, workflow, chosen, options, verifies);
  } catch (const assembly_error&) {
    if (verifies || chosen.pastes != pasting::allowed)
      throw;
  }
  chosen.pastes = pasting::refused_by_driver;
  return lower_once(where, workflow, chosen, options, verifies);
}

} // namespace weft::detail
