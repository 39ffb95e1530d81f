// The error of a launch that nobody waits for passes on exactly once.
#include "runtime/launch/counter.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>

using namespace weft;
using namespace weft::testing;

namespace {

std::string stderr_of(const std::function<void()>& work) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> log(std::tmpfile(), std::fclose);
  REQUIRE(log);
  const int original = dup(STDERR_FILENO);
  REQUIRE(original >= 0);
  dup2(fileno(log.get()), STDERR_FILENO);
  work();
  dup2(original, STDERR_FILENO);
  close(original);
  std::string text(1 << 16, ' ');
  text.resize(static_cast<std::size_t>(pread(fileno(log.get()), text.data(), text.size(), 0)));
  return text;
}

struct failing : counter {
  launch_handle fail() const { return compiled.launch(bind(passes, 1), bind(fails, true)); }
  run_report succeed() const { return compiled.run(bind(passes, 1)); }
};

} // namespace

TEST_CASE("reading what a failed launch wrote throws its error once, and its handle still does") {
  CHECK(stderr_of([] {
          const failing work;
          const buffer<int> unrelated(test_device(), 1);
          const launch_handle launch = work.fail();
          CHECK_NOTHROW(unrelated.to_host());
          CHECK_ERROR(work.counts.to_host(), device_error, "asked to fail");
          CHECK(work.counts.to_host().front() == 1);
          CHECK(work.finished.get() == 0);
          CHECK_ERROR(launch.wait(), device_error, "asked to fail");
          work.fail();
          CHECK_ERROR(work.finished.get(), device_error, "asked to fail");
          CHECK_NOTHROW(work.succeed());
        }).empty());
}

TEST_CASE("a failure passes to the program's next run once its handles are gone") {
  CHECK(stderr_of([] {
          const failing work;
          std::optional<launch_handle> launch = work.fail();
          CHECK_NOTHROW(work.succeed());
          launch.reset();
          work.fail();
          CHECK_ERROR(work.succeed(), device_error, "asked to fail");
          CHECK_ERROR(work.succeed(), device_error, "asked to fail");
          CHECK_NOTHROW(work.succeed());
          CHECK(work.finished.get() == 4);
        }).empty());
}

TEST_CASE("what a failed launch wrote keeps the error after the program is gone, until it is overwritten") {
  std::optional<failing> work(std::in_place);
  const buffer<index_t> counts = work->counts;
  const var<int> finished = work->finished;
  work->fail();
  CHECK(stderr_of([&] { work.reset(); }).empty());
  finished.set(5);
  CHECK(finished.get() == 5);
  CHECK_ERROR(counts.to_host(), device_error, "asked to fail");
}

TEST_CASE("the last owner of an unseen failure writes one line") {
  const std::string line = stderr_of([] {
    const auto throws = [] { throw std::runtime_error("two\nlines"); };
    CHECK(compile(test_device(), on_host(throws)).launch().wait_for(patience));
  });
  CHECK(line == "weft: a launch that nobody waited for failed: two\\x0alines\n");
}

TEST_CASE("failures that nobody looks at take bounded room, and are all counted") {
  const std::string lines = stderr_of([] {
    const failing work;
    for (int launch = 0; launch < 200; ++launch)
      work.fail();
  });
  CHECK(std::ranges::count(lines, '\n') == 64);
  CHECK(lines.find("as did 136 later ones") != std::string::npos);
}
