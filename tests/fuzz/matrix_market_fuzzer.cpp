// Any input gives a sound matrix, or a printable message that names its line.
#include <support/matrix_market.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string_view>
#include <utility>

namespace {

bool is_sound(const examples::csr_matrix& matrix) {
  if (matrix.rows < 1 || std::ssize(matrix.row_starts) - 1 != matrix.rows || matrix.row_starts.front() != 0 ||
      !std::ranges::is_sorted(matrix.row_starts) || matrix.values.size() != matrix.columns.size() ||
      std::cmp_not_equal(matrix.row_starts.back(), matrix.columns.size()))
    return false;
  for (int row = 0; row < matrix.rows; ++row) {
    const std::span held(matrix.columns.begin() + matrix.row_starts[row],
                         matrix.columns.begin() + matrix.row_starts[row + 1]);
    if (!held.empty() && (held.front() < 0 || held.back() >= matrix.rows ||
                          std::ranges::adjacent_find(held, std::greater_equal{}) != held.end()))
      return false;
  }
  return std::ranges::all_of(matrix.values, [](double value) { return std::isfinite(value); });
}

bool is_helpful(std::string_view message) {
  return message.starts_with("input:") && message.find("; ") != std::string_view::npos &&
         message.size() < 400 &&
         std::ranges::all_of(message, [](char letter) { return letter >= ' ' && letter <= '~'; });
}

bool is_handled(examples::csr_matrix (*read)(std::istream&, const std::string&), const std::string& text) {
  std::istringstream input(text);
  try {
    return is_sound(read(input, "input"));
  } catch (const std::runtime_error& refused) {
    return is_helpful(refused.what());
  }
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming, misc-use-internal-linkage): libFuzzer calls it by this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(data, data + size);
  if (!is_handled(examples::read_matrix_market, text) || !is_handled(examples::read_graph, text))
    std::abort();
  return 0;
}
