// Runs the cases that suit WEFT_TEST_DEVICE, or reports why they cannot run.
#define DOCTEST_CONFIG_IMPLEMENT
#include "harness.hpp"
#include "tap_reporter.hpp"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace {

std::string_view environment_variable(const char* name, std::string_view fallback) {
  const char* value = std::getenv(name);
  return value == nullptr || *value == '\0' ? fallback : value;
}

std::string_view device_name() { return environment_variable("WEFT_TEST_DEVICE", "cpu"); }

std::optional<std::string> why_no_gpu() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count > 0)
    return std::nullopt;
  return std::string("no usable GPU: ") +
         cudaGetErrorString(status == cudaSuccess ? cudaErrorNoDevice : status);
}

bool chooses_reporter(std::string_view argument) {
  return argument.starts_with("--reporters=") || argument.starts_with("-r=");
}

} // namespace

bool weft::testing::on_gpu() { return device_name() == "gpu"; }

bool weft::testing::is_instrumented() noexcept {
  return environment_variable("WEFT_TEST_INSTRUMENTED", "0") != "0";
}

bool weft::testing::is_under_racecheck() noexcept {
  return environment_variable("WEFT_TEST_INSTRUMENTED", "0") == "racecheck";
}

bool weft::testing::may_paste() noexcept { return environment_variable("WEFT_PASTE", "1") != "0"; }

void weft::testing::case_label::fill(doctest::detail::TestCase& labelled) const {
  static std::set<std::string> suites;
  labelled.m_test_suite = suites.insert(std::string(labelled.m_test_suite) + word).first->c_str();
}

int main(int argc, char** argv) {
  using namespace weft::testing;
  if (device_name() != "cpu" && device_name() != "gpu") {
    std::cerr << "WEFT_TEST_DEVICE is '" << device_name() << "'; set it to cpu or gpu\n";
    return EXIT_FAILURE;
  }

  doctest::Context context;
  if (std::none_of(argv, argv + argc, chooses_reporter))
    context.setOption("reporters", tap_reporter_name);
  const auto leave_out = [&](case_label label) {
    context.addFilter("test-suite-exclude", (std::string("*") + label.word + "*").c_str());
  };
  leave_out(on_gpu() ? cpu_only() : gpu_only());
  if (!may_paste())
    leave_out(with_ptx());

  const std::optional<std::string> reason = on_gpu() ? why_no_gpu() : std::nullopt;
  if (!reason) {
    // Applied last, because setting any option clears doctest's query flags, such as --list-test-cases.
    context.applyCommandLine(argc, argv);
    return context.run();
  }

  const bool required = environment_variable("WEFT_REQUIRE_GPU", "0") != "0";
  if (required)
    std::cerr << "# WEFT_REQUIRE_GPU is set, and there is " << *reason << '\n';
  report_listed_cases_as_not_run(*reason, required);
  std::vector<const char*> arguments(argv, argv + argc);
  arguments.push_back("--list-test-cases");
  context.applyCommandLine(static_cast<int>(arguments.size()), arguments.data());
  context.run();
  return required ? EXIT_FAILURE : EXIT_SUCCESS;
}
