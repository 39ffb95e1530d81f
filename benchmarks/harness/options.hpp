#pragma once

#include <string>
#include <vector>

namespace bench {

/// The command line. Whatever is empty or zero was not given.
struct options {
  std::vector<std::string> case_names;
  int size = 0;
  std::string variant;
  std::string matrix_path;
  bool forms = false;
  bool explain = false;
  bool list = false;
};

} // namespace bench
