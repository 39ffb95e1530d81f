// The steady temperature of a square plate, by Jacobi's iteration. The middle of the lower edge is held hot
// and the rest of the rim cold. The device decides when the field has settled.
#include "support/choose_device.hpp"
#include "support/image.hpp"
#include "support/run_main.hpp"
#include "support/run_with_progress.hpp"

#include <weft/weft.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numbers>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using namespace weft;

constexpr double hot = 100;

/// Iterates until no point is further than `tolerance` from its steady value. `storage` has `width` rows,
/// from the bottom up, and its rim stays as it is.
flow settle(device dev, const buffer<double>& storage, index_t width, double tolerance, int limit) {
  const auto field = storage.shaped(width, width);
  const auto next = buffer<double>(dev, storage.size()).shaped(width, width);
  const var<double> change(dev);

  const auto relax = [width] WEFT_FN(double& to, neighbourhood<double, 2> at) {
    const index_t row = at.index(0);
    const index_t column = at.index(1);
    const bool on_rim = row == 0 || column == 0 || row == width - 1 || column == width - 1;
    to = on_rim ? at(0, 0) : 0.25 * ((at(0, -1) + at(0, 1)) + (at(-1, 0) + at(1, 0)));
    return std::fabs(to - at(0, 0));
  };
  // By the maximum principle, the error is at most the last change times (width - 1)² / 2.
  const double settled = 2 * tolerance / static_cast<double>((width - 1) * (width - 1));

  return do_while(maximum(change, out(next), neighbours<1>(field, boundary_rule::zero), relax) >>
                      flip(field, next),
                  change > settled)
      .fail_after(limit)
      .named("jacobi");
}

std::vector<double> starting_field(index_t width) {
  std::vector<double> field(width * width);
  const index_t cold_end = std::max<index_t>(width / 4, 1);
  std::fill(field.begin() + cold_end, field.begin() + width - cold_end, hot);
  return field;
}

/// The exact solution of the same equations: each sine wave of the lower edge dies away at its own rate.
std::vector<double> steady_field(std::vector<double> field, int width) {
  const int last = width - 1;
  std::vector<double> wave(width);
  for (int mode = 1; mode < last; ++mode) {
    const double angle = std::numbers::pi * mode / last;
    double strength = 0;
    for (int column = 1; column < last; ++column) {
      wave[column] = std::sin(angle * column);
      strength += 2 * field[column] * wave[column] / last;
    }
    const double rate = std::acosh(2 - std::cos(angle));
    for (int row = 1; row < last; ++row) {
      const double left =
          std::exp(-rate * row) * std::expm1(-2 * rate * (last - row)) / std::expm1(-2 * rate * last);
      for (int column = 1; column < last; ++column)
        field[row * width + column] += strength * left * wave[column];
    }
  }
  return field;
}

/// From black through red and yellow to white.
examples::colour glow_of(double temperature) {
  const double glow = 3 * std::sqrt(temperature / hot);
  return {glow, glow - 1, glow - 2};
}

run_report run_to_limit(const program& solver, int limit) {
  try {
    return examples::run_with_progress(solver);
  } catch (const iteration_limit&) {
    throw std::runtime_error("did not settle in " + std::to_string(limit) +
                             " iterations; raise --max-iterations or --tolerance");
  }
}

int run(int argc, char** argv) {
  std::string path = "heat.ppm";
  int side = 126;
  int limit = 100'000'000;
  double tolerance = 0.1;
  bool unoptimised = false;
  bool explain = false;
  examples::command_line line("heat",
                              "Finds the steady temperature of a plate that is heated along one edge.");
  line.file("IMAGE.ppm", "where to write the picture; heat.ppm if left out", path)
      .option("--side", "points along each side, inside the rim", side, 0, 4096)
      .option("--tolerance", "the largest error to leave, of 100 degrees", tolerance, 1e-6, hot)
      .option("--max-iterations", "give up after this many", limit, 1, 1'000'000'000)
      .flag("--unoptimised", "turn the passes off", unoptimised)
      .flag("--explain", "print what the optimiser chose", explain);
  if (!line.parse(argc, argv))
    return 0;
  const device dev = examples::choose_device(line);

  const int width = side + 2;
  const std::vector<double> start = starting_field(width);
  const buffer<double> field(dev, start);
  const program solver = compile(dev, settle(dev, field, width, tolerance, limit),
                                 unoptimised ? compile_options::unoptimised() : compile_options{});
  if (explain)
    std::printf("%s", solver.explain().c_str());
  const run_report report = run_to_limit(solver, limit);

  const std::vector<double> reached = field.to_host();
  const std::vector<double> exact = steady_field(start, width);
  double error = 0;
  for (std::size_t i = 0; i < exact.size(); ++i)
    if (const double apart = std::fabs(reached[i] - exact[i]); apart > error || std::isnan(apart))
      error = apart;
  std::printf("iterations: %lld\ncentre: %.3f\nlargest error: %.3e\n",
              static_cast<long long>(report.passes("jacobi")), reached[width / 2 * width + width / 2], error);
  if (std::isnan(error) || error > tolerance)
    throw std::runtime_error("the field is further from the exact solution than the tolerance");
  examples::write_image(path, width,
                        [&](int row, int column) { return glow_of(reached[row * width + column]); });
  std::printf("image: %s\n", path.c_str());
  return 0;
}

} // namespace

int main(int argc, char** argv) { return examples::run_main("heat", run, argc, argv); }
