// The printed IR before and after one pass.
#pragma once

#include "lowering/ir/print_ir.hpp"
#include "support/lowered.hpp"

#include <sstream>
#include <utility>

namespace weft::testing {

/// The first word of each node, with bodies in brackets. "=" stands for any number of nodes that set
/// registers.
inline std::string shape_of(const std::string& printed) {
  std::istringstream lines(printed);
  std::string shape;
  std::size_t depth = 0;
  for (std::string line; std::getline(lines, line);) {
    const std::size_t start = line.find_first_not_of(' ');
    const bool is_next_body = line.substr(start) == "or";
    if (!is_next_body && line.find("  // s") == std::string::npos)
      continue;
    std::string word = line.substr(start, line.find(' ', start) - start);
    if (const std::size_t sets = line.find(" = "); sets == start + word.size())
      word = line.compare(sets + 3, 4, "load") == 0 ? "load" : "=";
    for (; depth > start / 2 + (is_next_body ? 1 : 0); --depth)
      shape += "]";
    if (is_next_body)
      shape += "|";
    else if (depth < start / 2)
      shape += (++depth, "[") + word;
    else if (word != "=" || !shape.ends_with("="))
      shape += (shape.empty() || shape.ends_with("|") ? "" : " ") + word;
  }
  return shape + std::string(depth, ']');
}

struct around {
  around(std::string_view pass, const flow& work, const compile_options& options = {},
         const detail::target& device = large_gpu()) {
    std::string latest;
    make_plan(syntax_of(work), device, options, [&](std::string_view ran, const detail::ir& program) {
      verify(program, ran);
      const std::string previous = std::exchange(latest, print_ir(program, false));
      if (ran == pass) {
        before = previous.c_str();
        after = latest.c_str();
      }
    });
  }

  /// Checks that the pass has added `words`.
  void check_adds(const char* words) const {
    CHECK(before != doctest::Contains(words));
    CHECK(after == doctest::Contains(words));
  }

  void check_shapes(const std::string& first, const std::string& second) const {
    CHECK(shape_of(before.c_str()) == first);
    CHECK(shape_of(after.c_str()) == second);
  }

  doctest::String before;
  doctest::String after;
};

} // namespace weft::testing
