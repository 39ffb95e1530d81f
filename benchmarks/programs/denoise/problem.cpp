#include "programs/denoise/problem.hpp"

#include <random>

namespace bench::denoise {
namespace {

picture shape_of(int rows) { return {.rows = rows, .columns = cells_of(rows) / rows * 7 / 5}; }

std::vector<float> noisy_squares(picture shape) {
  std::mt19937 random(1);
  std::normal_distribution<float> noise(0, 0.1F);
  std::vector<float> pixels(shape.pixels());
  for (int i = 0; i < shape.pixels(); ++i)
    pixels[i] = static_cast<float>((i / shape.columns / 37 + i % shape.columns / 53) % 2) + noise(random);
  return pixels;
}

std::vector<float> denoise_on_host(picture shape) {
  const std::vector<float> noisy = noisy_squares(shape);
  std::vector<float> u(noisy.size());
  std::vector<float2> p(noisy.size());
  for (int pass = 0; pass < most_passes; ++pass) {
    double change = 0;
    for (int i = 0; i < shape.pixels(); ++i)
      change += shape.update_pixel(u[i], noisy[i], p.data(), i / shape.columns, i % shape.columns);
    if (change <= shape.tolerance())
      break;
    for (int i = 0; i < shape.pixels(); ++i)
      shape.update_dual(p[i], u.data(), i / shape.columns, i % shape.columns);
  }
  return u;
}

} // namespace

problem::problem(const input& given)
    : iterated(given.size, std::vector<float>(shape_of(given.size).pixels()),
               distance_from(denoise_on_host(shape_of(given.size))), 5e-3),
      shape(shape_of(size)), noisy(noisy_squares(shape)) {}

} // namespace bench::denoise
