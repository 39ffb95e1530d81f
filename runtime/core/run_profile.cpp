#include <weft/runtime/run_profile.hpp>

#include <fmt/format.h>

namespace weft {

std::string run_profile::table() const {
  std::string text = fmt::format("{:>12}{:>12}{:>12}  step\n", "runs", "total us", "us a run");
  for (const row& shown : rows)
    text += fmt::format("{:12}{:12.1f}{:12.1f}{:{}}{}\n", shown.runs, shown.microseconds,
                        shown.runs > 0 ? shown.microseconds / static_cast<double>(shown.runs) : 0, "",
                        2 * shown.depth + 2, shown.name);
  return text;
}

} // namespace weft
