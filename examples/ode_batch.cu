// One adaptive solver, run on many pendulums. Each takes as many steps as its own swing needs, and all are
// one kernel.
#include "support/choose_device.hpp"
#include "support/run_main.hpp"
#include "support/run_with_progress.hpp"

#include <weft/weft.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <vector>

namespace {

using namespace weft;

struct swing {
  double angle;
  double speed;
};

struct attempt {
  swing next;
  double error;
};

/// A step of the Bogacki-Shampine method, whose error is its distance from a second-order step.
WEFT_FN attempt try_step(swing y, double h) {
  const auto slope = [](swing at) { return swing{.angle = at.speed, .speed = -std::sin(at.angle)}; };
  const auto moved = [](swing from, double by, swing along) {
    return swing{.angle = from.angle + by * along.angle, .speed = from.speed + by * along.speed};
  };
  const swing k1 = slope(y);
  const swing k2 = slope(moved(y, h / 2, k1));
  const swing k3 = slope(moved(y, 3 * h / 4, k2));
  const swing next = moved(moved(moved(y, 2 * h / 9, k1), h / 3, k2), 4 * h / 9, k3);
  const swing rough = moved(moved(moved(moved(y, 7 * h / 24, k1), h / 4, k2), h / 3, k3), h / 8, slope(next));
  return {.next = next, .error = std::fabs(next.angle - rough.angle) + std::fabs(next.speed - rough.speed)};
}

/// Advances `y` from time 0 to `end`, and counts its attempts. It knows nothing of batches.
flow integrate(device dev, const var<swing>& y, double end, double tolerance, const var<int>& attempts) {
  const var<double> t(dev);
  const var<double> h(dev);
  const var<attempt> tried(dev);
  const auto error = tried.member(&attempt::error);
  const auto step =
      assign(tried, call([] WEFT_FN(swing from, double size) { return try_step(from, size); }, y, h)) >>
      when(error <= tolerance, assign(y, tried.member(&attempt::next)) >> assign(t, t + h)) >>
      assign(h, fmin(end - t, h * fmin(4.0, fmax(0.2, 0.9 * cbrt(tolerance / error)))));
  return assign(t, 0.0) >> assign(h, end) >>
         loop_while(t < end, step).counting(attempts).fail_after(10'000'000);
}

double energy_of(const swing& y) { return y.speed * y.speed / 2 - std::cos(y.angle); }

int run(int argc, char** argv) {
  int count = 500;
  double end = 10;
  double tolerance = 1e-7;
  bool explain = false;
  examples::command_line line("ode_batch", "Lets go of many pendulums, from angles of up to 3 radians.");
  line.option("--pendulums", "how many", count, 1, 100'000'000)
      .option("--end", "the time to reach", end, 1e-6, 1e4)
      .option("--tolerance", "the error allowed in one step", tolerance, 1e-13, 1e-3)
      .flag("--explain", "print what the optimiser chose", explain);
  if (!line.parse(argc, argv))
    return 0;

  const device dev = examples::choose_device(line);
  std::vector<swing> starts(count);
  for (int k = 0; k < count; ++k)
    starts[k].angle = 3.0 * (k + 1) / count;
  const buffer<swing> swings(dev, starts);
  const buffer<int> steps(dev, count);
  const program solver = compile(dev, batched(count, [&](const var<index_t>& k) {
                                        const var<swing> y(dev);
                                        const var<int> attempts(dev);
                                        return assign(y, swings[k]) >>
                                               integrate(dev, y, end, tolerance, attempts) >>
                                               assign(swings[k], y) >> assign(steps[k], attempts);
                                      }).named("pendulums"));
  if (explain)
    std::printf("%s", solver.explain().c_str());
  examples::run_with_progress(solver);

  const std::vector<int> made = steps.to_host();
  const std::vector<swing> ends = swings.to_host();
  for (int k = 0; k < count; ++k)
    if (const double drift = std::fabs(energy_of(ends[k]) - energy_of(starts[k]));
        std::isnan(drift) || drift > 3 * tolerance * made[k])
      throw std::runtime_error("a pendulum's energy has changed by more than the tolerance allows");
  std::printf("fewest steps: %d\nmost steps: %d\n", std::ranges::min(made), std::ranges::max(made));
  return 0;
}

} // namespace

int main(int argc, char** argv) { return examples::run_main("ode_batch", run, argc, argv); }
