#include <weft/runtime/run_profile.hpp>

#include <iomanip>
#include <sstream>

namespace weft {

std::string run_profile::table() const {
  constexpr int width = 12;
  std::ostringstream text;
  text << std::setw(width) << "runs" << std::setw(width) << "total us" << std::setw(width) << "us a run"
       << "  step\n";
  text << std::fixed << std::setprecision(1);
  for (const row& shown : rows)
    text << std::setw(width) << shown.runs << std::setw(width) << shown.microseconds << std::setw(width)
         << (shown.runs > 0 ? shown.microseconds / static_cast<double>(shown.runs) : 0)
         << std::setw(2 * shown.depth + 2) << "" << shown.name << '\n';
  return text.str();
}

} // namespace weft
