// Waves pass through two slits in a wall. The loop keeps running on the device while the host saves its
// frames.
#include "support/choose_device.hpp"
#include "support/image.hpp"
#include "support/run_main.hpp"
#include "support/run_with_progress.hpp"

#include <weft/weft.hpp>

#include <cmath>
#include <cstdio>
#include <functional>
#include <numbers>
#include <string>

namespace {

using namespace weft;

/// The points that a wave travels in one step.
constexpr float speed = 0.5F;

/// A square tank. The waves start at its left edge, and die away near the other three.
struct tank {
  int side;

  WEFT_FN index_t wavelength() const { return side / 16; }

  WEFT_FN bool is_wall(index_t row, index_t column) const {
    const index_t from_middle = row < side / 2 ? side / 2 - 1 - row : row - side / 2;
    const bool in_slit = from_middle >= 3 * wavelength() / 2 && from_middle < 2 * wavelength();
    return column >= side / 5 && column < side / 5 + 2 && !in_slit;
  }

  WEFT_FN float friction(index_t row, index_t column) const {
    const auto to_edge = static_cast<float>(row < side / 2 ? row : side - 1 - row);
    const float depth =
        1 - std::fmin(to_edge, static_cast<float>(side - 1 - column)) / static_cast<float>(2 * wavelength());
    return depth > 0 ? 4 * depth * depth / static_cast<float>(wavelength()) : 0;
  }
};

using frame_saver = std::function<void(span<const float> heights, int frame)>;

flow simulate(device dev, tank water, int frames, int steps_per_frame, const frame_saver& save) {
  const buffer<float> heights(dev, index_t{water.side} * water.side);
  const auto now = heights.shaped(water.side, water.side);
  const auto before = buffer<float>(dev, heights.size()).shaped(water.side, water.side);
  const var<double> phase(dev);
  const var<int> frame(dev);

  // The leapfrog method. Each height of the step before becomes that of the next.
  const auto leap = [water] WEFT_FN(float& height, neighbourhood<float, 2> at, float paddle) {
    const index_t row = at.index(0);
    const index_t column = at.index(1);
    const float curvature = at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1) - 4 * at(0, 0);
    const float moved =
        at(0, 0) + (1 - water.friction(row, column)) * (at(0, 0) - height) + speed * speed * curvature;
    const float pushed = column == 0 ? paddle : moved;
    height = water.is_wall(row, column) ? 0 : pushed;
  };
  const flow step =
      assign(phase, phase + 2 * std::numbers::pi * speed / static_cast<double>(water.wavelength())) >>
      each(inout(before), neighbours<1>(now, boundary_rule::clamp), sin(cast<float>(phase)), leap) >>
      flip(now, before);
  return repeat(frames, repeat(steps_per_frame, step) >> send_to_host(reads(heights), frame, save))
      .counting(frame)
      .named("frames");
}

/// Crests are orange, troughs blue, and the wall black.
examples::colour colour_of(double height, bool is_wall) {
  const double tint = std::tanh(3 * height);
  if (is_wall)
    return {0, 0, 0};
  return tint > 0 ? examples::colour{1, 1 - 0.6 * tint, 1 - tint}
                  : examples::colour{1 + tint, 1 + 0.6 * tint, 1 + 0.2 * tint};
}

int run(int argc, char** argv) {
  std::string prefix = "wave";
  int side = 256;
  int frames = 8;
  int steps_per_frame = 80;
  bool explain = false;
  examples::command_line line("wave",
                              "Sends waves through two slits, and saves pictures of them as it goes.");
  line.file("PREFIX", "the frames go to PREFIX-0.ppm and so on; wave if left out", prefix)
      .option("--side", "points along each side", side, 128, 8192)
      .option("--frames", "how many to save", frames, 0, 100'000)
      .option("--steps", "time steps for each frame", steps_per_frame, 1, 1'000'000)
      .flag("--explain", "print what the optimiser chose", explain);
  if (!line.parse(argc, argv))
    return 0;
  const device dev = examples::choose_device(line);

  const tank water{side};
  const auto save = [&](span<const float> heights, int frame) {
    const std::string path = prefix + "-" + std::to_string(frame) + ".ppm";
    const auto height_at = [&](int row, int column) { return heights[row * side + column]; };
    examples::write_image(path, side, [&](int row, int column) {
      return colour_of(height_at(row, column), water.is_wall(row, column));
    });
    std::printf("%s: %.3f in the middle\n", path.c_str(), height_at(side / 2, side / 2));
  };
  const program waves = compile(dev, simulate(dev, water, frames, steps_per_frame, save));
  if (explain)
    std::printf("%s", waves.explain().c_str());
  examples::run_with_progress(waves);
  return 0;
}

} // namespace

int main(int argc, char** argv) { return examples::run_main("wave", run, argc, argv); }
