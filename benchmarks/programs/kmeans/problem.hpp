#pragma once

#include "harness/iterated.hpp"

namespace bench::kmeans {

inline constexpr int dimensions = 16;
inline constexpr int clusters = 32;
inline constexpr int most_passes = 2000;

struct alignas(16) point {
  float x[dimensions];
};

/// For each cluster, the sum of its points and then their number.
inline constexpr int sums_each = dimensions + 1;
inline constexpr int all_sums = clusters * sums_each;

/// What a block keeps in shared memory.
struct stage {
  point centres[clusters];
  float sums[all_sums];
  int moved;
};

template <class Centres>
__host__ __device__ int nearest(const point& p, const Centres& centres) {
  int best = 0;
  float least = 1e30F;
  for (int k = 0; k < clusters; ++k) {
    float squared = 0;
    for (int d = 0; d < dimensions; ++d)
      squared += (p.x[d] - centres[k].x[d]) * (p.x[d] - centres[k].x[d]);
    if (squared < least) {
      least = squared;
      best = k;
    }
  }
  return best;
}

/// Lloyd's algorithm. The state is the centres, which start as the first points.
struct problem final : iterated<point> {
  explicit problem(const input& given);

  int elements() const override { return size; }

  device_array<point> points;
};

void measure_weft(trial& current, problem& solved);
void measure_tiles(trial& current, problem& solved);
void measure_captured(trial& current, problem& solved);

} // namespace bench::kmeans
