// Runs `ptxas` on generated kernels, which checks them where there is no GPU.
#pragma once

#include "support/lowered.hpp"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace weft::testing {

/// What `ptxas -v` prints for `text`, which has to assemble. WEFT_PTXAS names the program.
inline std::string assembler_report(const std::string& text, int architecture) {
  const char* const ptxas = std::getenv("WEFT_PTXAS");
  REQUIRE_MESSAGE(ptxas != nullptr, "set WEFT_PTXAS, as `meson test` does");
  const std::string stem = std::filesystem::temp_directory_path() / ("weft-" + std::to_string(getpid()));
  std::ofstream(stem + ".ptx") << text;
  // Only the driver defines cudaGraphSetConditional, so such a kernel can be assembled but not linked.
  const std::string mode = text.find("cudaGraphSetConditional") != std::string::npos ? " -c" : "";
  const std::string command = "'" + std::string(ptxas) + "' -v -arch=sm_" + std::to_string(architecture) +
                              mode + " -o /dev/null '" + stem + ".ptx' >'" + stem + ".log' 2>&1";
  const int status =
      std::system(command.c_str()); // NOLINT(bugprone-command-processor, cert-env33-c): it is ours.
  std::ostringstream report;
  report << std::ifstream(stem + ".log").rdbuf();
  std::filesystem::remove(stem + ".ptx");
  std::filesystem::remove(stem + ".log");
  CHECK_MESSAGE(status == 0, report.str());
  return std::move(report).str();
}

/// Assembles every generated kernel of `work` for a GPU of that architecture, and returns the reports.
inline std::vector<std::string> assemble_all(const flow& work, const compile_options& options,
                                             int architecture) {
  detail::target device = large_gpu(architecture);
  // A kernel cannot reach a view of pageable memory.
  device.lookups.locate = [](const void*) { return detail::memory_kind::device; };
  std::vector<std::string> reports;
  for (const std::string& text : print_kernels(lowered(work, options, device).plan, device))
    if (!text.empty())
      reports.push_back(assembler_report(text, architecture));
  return reports;
}

} // namespace weft::testing
