// Programs at work at the same time.
#include "runtime/faults/steps.hpp"

#include <future>

using namespace weft;
using namespace weft::testing;

namespace {

/// A loop whose blocks wait for each other twice a pass, and on a GPU fill the device.
struct resident_loop {
  bool has_run(int times) const { return a.to_host() == std::vector<int>(a.size(), 2 * passes * times); }

  static constexpr int passes = 10;
  buffer<int> a{test_device(), on_gpu() ? 1 << 20 : 2000};
  buffer<int> b{test_device(), a.size()};
  flow work = repeat(passes, shift_and_add(b, a) >> shift_and_add(a, b));
};

} // namespace

TEST_CASE("eight threads compile, run and drop programs of their own") {
  const int launches = on_gpu() ? 20 : 2;
  const auto under_every_setting = [=] {
    bool right = true;
    for (const setting& one : settings()) {
      const resident_loop own;
      const program compiled = compile(test_device(), own.work, one.options);
      for (int launch = 0; launch < launches; ++launch)
        compiled.run();
      right = right && own.has_run(launches);
    }
    return right;
  };
  std::vector<std::future<bool>> threads(8);
  for (std::future<bool>& thread : threads)
    thread = std::async(std::launch::async, under_every_setting);
  for (std::future<bool>& thread : threads)
    CHECK(thread.get());
}

TEST_CASE("two resident grids finish, as programs on two streams and as parallel branches") {
  const int launches = on_gpu() ? 200 : 2;
  const resident_loop one;
  const resident_loop other;
  const compile_options grid{.loops = loop_form::grid};
  const program first = compile(test_device(), one.work, grid);
  const program second = compile(test_device(), other.work, grid);
  const program both = compile(test_device(), parallel(one.work, other.work), grid);
  REQUIRE(both.explain().find("resident in a grid") != std::string::npos);
  for (int launch = 0; launch < launches; ++launch) {
    const launch_handle running = first.launch();
    second.run();
    running.wait();
    both.run();
  }
  CHECK(one.has_run(2 * launches));
  CHECK(other.has_run(2 * launches));
}
