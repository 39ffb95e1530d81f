#include "support/command_line.hpp"
#include "support/harness.hpp"

#include <iostream>
#include <sstream>
#include <stdexcept>

namespace {

using examples::device_choice;

struct solver_arguments {
  bool plain = false;
  int size = 64;
  double tolerance = 1e-8;
  std::string path;
  examples::command_line line{"solve", "Solves a system."};

  solver_arguments() {
    line.flag("--plain", "no passes", plain)
        .option("--size", "points a side", size, 1, 4096)
        .option("--tolerance", "when to stop", tolerance, 0.0, 1.0)
        .file("FILE.mtx", "the matrix", path);
  }

  bool parse(std::vector<const char*> words) {
    words.insert(words.begin(), "solve");
    return line.parse(static_cast<int>(words.size()), words.data());
  }
};

} // namespace

TEST_CASE_FIXTURE(solver_arguments, "no arguments leave the defaults") {
  CHECK(parse({}));
  CHECK(line.device() == device_choice::automatic);
  CHECK_FALSE(plain);
  CHECK(size == 64);
  CHECK(path.empty());
}

TEST_CASE_FIXTURE(solver_arguments, "values follow a space, in any order with the file") {
  CHECK(parse({"--size", "4096", "a.mtx", "--device", "cpu", "--plain", "--tolerance", "1e-3"}));
  CHECK(line.device() == device_choice::cpu);
  CHECK(plain);
  CHECK(size == 4096);
  CHECK(tolerance == 1e-3);
  CHECK(path == "a.mtx");
}

TEST_CASE_FIXTURE(solver_arguments, "values follow an equals sign, and the last one wins") {
  CHECK(parse({"--device=cpu", "--device=gpu", "--size=1"}));
  CHECK(line.device() == device_choice::gpu);
  CHECK(size == 1);
}

TEST_CASE_FIXTURE(solver_arguments, "two dashes end the options") {
  CHECK(parse({"--", "--help"}));
  CHECK(path == "--help");
}

TEST_CASE_FIXTURE(solver_arguments, "help lists everything and wins over bad usage") {
  const std::ostringstream printed;
  std::streambuf* const original = std::cout.rdbuf(printed.rdbuf());
  const bool proceed = parse({"--nonsense", "--help"});
  std::cout.rdbuf(original);
  CHECK_FALSE(proceed);
  for (const char* words :
       {"Solves a system.", "FILE.mtx", "the matrix", "--device", "--plain", "no passes", "--size N",
        "points a side (default 64)", "when to stop (default 1e-08)", "--help"})
    CHECK(printed.str().c_str() == doctest::Contains(words));
}

TEST_CASE("bad usage is refused with its cause") {
  const std::pair<std::vector<const char*>, std::string> cases[] = {
      {{"--fast"}, "not expected: --fast"},
      {{"--device"}, "--device: 1 required"},
      {{"--size", "--", "3"}, "--size"},
      {{"--device", "tpu"}, "--device: tpu not in {gpu,cpu}"},
      {{"--plain=no"}, "plain was given a disallowed flag override"},
      {{"--size=0"}, "--size takes a whole number from 1 to 4096, not '0'"},
      {{"--size", ""}, "--size takes a whole number from 1 to 4096, not ''"},
      {{"--size", "2.5"}, "--size takes a whole number from 1 to 4096, not '2.5'"},
      {{"--size", "4294967297"}, "--size takes a whole number from 1 to 4096, not '4294967297'"},
      {{"--tolerance", "nan"}, "--tolerance takes a number from 0 to 1, not 'nan'"},
      {{"a.mtx", "b.mtx"}, "not expected: b.mtx"},
      {{""}, "FILE.mtx: it is empty"},
  };
  for (const auto& usage : cases) {
    CHECK_THROWS_WITH_AS(solver_arguments().parse(usage.first), doctest::Contains(usage.second.c_str()),
                         std::invalid_argument);
    CHECK_THROWS_WITH(solver_arguments().parse(usage.first), doctest::Contains("; see 'solve --help'"));
  }
}

TEST_CASE("a file is refused where none is declared") {
  const char* const words[] = {"add", "a.mtx"};
  CHECK_THROWS_WITH(static_cast<void>(examples::command_line("add", "Adds.").parse(2, words)),
                    doctest::Contains("not expected: a.mtx; see 'add --help'"));
}
