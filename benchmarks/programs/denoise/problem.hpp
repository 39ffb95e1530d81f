#pragma once

#include "harness/iterated.hpp"

namespace bench::denoise {

inline constexpr float weight = 0.1F;
inline constexpr int most_passes = 2000;

struct picture {
  int rows;
  int columns;

  __host__ __device__ int pixels() const { return rows * columns; }
  /// A run ends once a pass changes the pixels by at most this sum of squares.
  float tolerance() const { return 1e-10F * static_cast<float>(pixels()); }

  /// Sets the pixel `u` from the dual field `p`, and returns its squared change.
  template <class Field>
  __host__ __device__ float update_pixel(float& u, float noisy, Field p, int row, int column) const {
    const int i = row * columns + column;
    const float divergence =
        p[i].x - (column > 0 ? p[i - 1].x : 0) + p[i].y - (row > 0 ? p[i - columns].y : 0);
    const float change = noisy - weight * divergence - u;
    u += change;
    return change * change;
  }

  template <class Pixels>
  __host__ __device__ void update_dual(float2& p, Pixels u, int row, int column) const {
    constexpr float step = 0.125F / weight;
    const int i = row * columns + column;
    const float right = column + 1 < columns ? u[i + 1] - u[i] : 0;
    const float down = row + 1 < rows ? u[i + columns] - u[i] : 0;
    const float scale = 1 + step * sqrtf(right * right + down * down);
    p = {.x = (p.x - step * right) / scale, .y = (p.y - step * down) / scale};
  }
};

/// Removes noise from a picture by total variation, with Chambolle's projection.
struct problem final : iterated<float> {
  explicit problem(const input& given);

  picture shape;
  device_array<float> noisy;
};

void measure_weft(trial& current, problem& solved);
void measure_captured(trial& current, problem& solved);

} // namespace bench::denoise
