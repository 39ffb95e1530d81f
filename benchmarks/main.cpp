#include "cases.hpp"
#include "harness/options.hpp"

#include <support/command_line.hpp>
#include <support/run_main.hpp>

#include <algorithm>
#include <cstdio>
#include <stdexcept>

namespace bench {
namespace {

// Leaves room for a grid's stride in the kernels' 32-bit indices.
constexpr int largest_size = 1 << 28;

bool parse(options& asked, int argc, char** argv) {
  return examples::command_line("bench",
                                "Times each variant of the cases on the GPU, and prints the medians as CSV. "
                                "A wrong result gives no row, and exit status 1.",
                                true)
      .words("CASE", "the cases to run (default: all)", asked.case_names)
      .flag("--list", "describe the cases", asked.list)
      .option("--size", "use this size instead of each case's own; a matrix keeps its size", asked.size, 1,
              largest_size)
      .option("--variant", "measure only this variant, such as hand_plain", asked.variant)
      .option("--matrix", "the Matrix Market file for the cases that need one", asked.matrix_path)
      .flag("--forms",
            "also measure weft with each form forced, with no array on chip, and with no checks for "
            "cancellation",
            asked.forms)
      .flag("--explain", "print what weft's optimiser chose", asked.explain)
      .parse(argc, argv);
}

void list_cases() {
  for (const bench_case& listed : all_cases()) {
    std::string sizes = listed.sizes.empty() ? "needs --matrix" : "size";
    if (listed.sweeps)
      sizes += " " + std::to_string(listed.sizes.front()) + " to " + std::to_string(listed.sizes.back());
    else
      for (const int size : listed.sizes)
        sizes += " " + std::to_string(size);
    std::printf("%-20s%s (%s)\n", listed.name.c_str(), listed.summary.c_str(), sizes.c_str());
  }
}

std::vector<bench_case> choose_cases(const std::vector<std::string>& names) {
  std::vector<bench_case> chosen;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(all_cases(), name, &bench_case::name);
    if (found == all_cases().end())
      throw std::invalid_argument("unknown case '" + name + "'; --list names them");
    chosen.push_back(*found);
  }
  return names.empty() ? all_cases() : chosen;
}

std::vector<int> choose_sizes(const bench_case& chosen, const options& asked) {
  if (!chosen.sizes.empty())
    return asked.size != 0 ? std::vector{asked.size} : chosen.sizes;
  if (!asked.matrix_path.empty())
    return {0};
  std::fprintf(stderr, "%s is left out: it needs --matrix FILE\n", chosen.name.c_str());
  return {};
}

void run_case(const bench_case& chosen, options asked, tally& counts) {
  asked.forms = asked.forms || chosen.sweeps;
  for (const int size : choose_sizes(chosen, asked)) {
    try {
      trial current(chosen.name, asked, counts);
      chosen.run(current, {.size = size, .matrix_path = asked.matrix_path});
    } catch (const std::exception& error) {
      std::fprintf(stderr, "bench: %s: %s\n", chosen.name.c_str(), error.what());
      ++counts.failures;
    }
  }
}

int run(int argc, char** argv) {
  options asked;
  if (!parse(asked, argc, argv))
    return 0;
  if (asked.list) {
    list_cases();
    return 0;
  }
  const std::vector<bench_case> cases = choose_cases(asked.case_names);
  std::fprintf(stderr, "%s\n", describe_gpu().c_str());
  std::puts("case,size,variant,microseconds");
  std::fflush(stdout);

  tally counts;
  for (const bench_case& chosen : cases)
    run_case(chosen, asked, counts);
  if (counts.failures > 0)
    throw std::runtime_error(std::to_string(counts.failures) + " of the measurements failed");
  if (counts.rows == 0)
    throw std::runtime_error(asked.variant.empty()
                                 ? "nothing was measured"
                                 : "no case that ran has a variant '" + asked.variant + "'");
  return 0;
}

} // namespace
} // namespace bench

int main(int argc, char** argv) { return examples::run_main("bench", bench::run, argc, argv); }
