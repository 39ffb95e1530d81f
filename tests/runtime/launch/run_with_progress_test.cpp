#include "runtime/launch/counter.hpp"
#include "support/run_main.hpp"
#include "support/run_with_progress.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <stdexcept>

using namespace weft;
using namespace weft::testing;
using namespace std::chrono_literals;

namespace {

/// What `body` writes to standard error while that is `writer`, as `reader` then gives it. Closes both.
template <class Body>
std::string capture_errors(int reader, int writer, const Body& body) {
  const int original = dup(STDERR_FILENO);
  if (original < 0 || writer < 0)
    throw std::runtime_error("standard error could not be redirected");
  dup2(writer, STDERR_FILENO);
  body();
  dup2(original, STDERR_FILENO);
  close(original);
  close(writer);
  std::string text;
  for (char next = 0; read(reader, &next, 1) == 1;)
    text += next;
  close(reader);
  return text;
}

} // namespace

TEST_CASE_FIXTURE(counter, "Ctrl-C cancels an example's launch, and its handler is then removed") {
  const auto inherited = std::signal(SIGINT, SIG_DFL);
  {
    const examples::interrupt_scope scope;
    const launch_handle launch = compiled.launch(timeout(patience));
    std::raise(SIGINT);
    CHECK_ERROR(examples::wait_with_progress(launch, scope), examples::interrupted, "interrupted, count: ");
    CHECK(launch.wait().outcome == run_outcome::cancelled);
  }
  CHECK(examples::run_with_progress(compiled, bind(passes, 3)).passes("count") == 3);
  CHECK((std::signal(SIGINT, inherited) == SIG_DFL));
}

TEST_CASE_FIXTURE(counter, "an example's progress line goes to a terminal only, and is erased") {
  const auto run = [&] { examples::run_with_progress(compiled, timeout(400ms)); };
  int ends[2] = {};
  REQUIRE(pipe(ends) == 0);
  CHECK(capture_errors(ends[0], ends[1], run).empty());

  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  REQUIRE((terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0));
  const std::string shown = capture_errors(terminal, open(ptsname(terminal), O_WRONLY | O_NOCTTY), run);
  CHECK(shown.starts_with("\rrunning: "));
  CHECK(shown.find(" s, count: ") != std::string::npos);
  CHECK(shown.ends_with("\r\033[K"));
}
