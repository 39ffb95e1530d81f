#pragma once

#include "harness/iterated.hpp"

#include <cstdint>

namespace bench::molecules {

inline constexpr int steps = 300;
inline constexpr int most_neighbours = 24;
inline constexpr int most_members = 16;
inline constexpr double dt = 0.005;
inline constexpr double skin = 0.4;
/// A disc that has moved further since the lists were made calls for new ones.
inline constexpr double safe_drift_squared = skin * skin / 4;

/// Uniform in [0, 1), from a hash of `key`.
__host__ __device__ inline double uniform(std::uint64_t key) {
  key = (key + 0x9e3779b97f4a7c15ULL) * 0xd1342543de82ef95ULL;
  key = (key ^ key >> 30) * 0xbf58476d1ce4e5b9ULL;
  key = (key ^ key >> 27) * 0x94d049bb133111ebULL;
  return static_cast<double>((key ^ key >> 31) >> 11) * 0x1p-53;
}

/// Two uniform numbers for a disc in one step.
__host__ __device__ inline double2 hashed_noise(int step, int disc) {
  const std::uint64_t key = static_cast<std::uint64_t>(step) << 32 | 2 * static_cast<std::uint64_t>(disc);
  return {.x = uniform(key), .y = uniform(key + 1)};
}

/// The same as `draws` gives them, from a source with this seed.
inline constexpr std::uint64_t noise_seed = 1;
double2 drawn_noise(int step, int disc);

__host__ __device__ inline double squared(double2 d) { return d.x * d.x + d.y * d.y; }

/// A periodic square, with `cells` cells along a side.
struct box {
  int discs;
  int cells;
  double length;

  __host__ __device__ double2 gap(double2 a, double2 b) const {
    const double x = a.x - b.x;
    const double y = a.y - b.y;
    return {.x = x - length * rint(x / length), .y = y - length * rint(y / length)};
  }

  __host__ __device__ int cell_along(double x) const {
    const int cell = static_cast<int>(floor(x / length * cells)) % cells;
    return cell < 0 ? cell + cells : cell;
  }
  __host__ __device__ int cell_of(double2 p) const { return cell_along(p.y) * cells + cell_along(p.x); }

  /// Lists the neighbours of disc `i`, and returns how many it has.
  template <class Places, class Counts, class List>
  __host__ __device__ int link(int i, Places x, Counts counts, Counts members, List list) const {
    const int row = cell_along(x[i].y);
    const int column = cell_along(x[i].x);
    int found = 0;
    for (int down = -1; down <= 1; ++down) {
      for (int right = -1; right <= 1; ++right) {
        const int cell = (row + down + cells) % cells * cells + (column + right + cells) % cells;
        for (int m = 0; m < counts[cell] && m < most_members; ++m) {
          const int j = members[cell * most_members + m];
          if (j != i && squared(gap(x[i], x[j])) < (1 + skin) * (1 + skin) && found++ < most_neighbours)
            list[(found - 1) * discs + i] = j;
        }
      }
    }
    return found;
  }

  /// Changes the velocity of disc `i` by its neighbours' repulsion, friction and noise.
  template <class Places, class List>
  __host__ __device__ void kick(double2& v, int i, int neighbours, double2 noise, Places x, List list) const {
    double2 force{};
    for (int m = 0; m < neighbours; ++m) {
      const double2 d = gap(x[i], x[list[m * discs + i]]);
      if (squared(d) < 1) {
        const double distance = sqrt(squared(d));
        const double strength = 50 * (1 - distance) / distance;
        force.x += strength * d.x;
        force.y += strength * d.y;
      }
    }
    v.x += dt * (force.x - v.x) + sqrt(24 * dt) * (noise.x - 0.5);
    v.y += dt * (force.y - v.y) + sqrt(24 * dt) * (noise.y - 0.5);
  }
};

/// Moves `p`, and returns its squared distance from `listed_at`.
__host__ __device__ inline double drift(double2& p, double2 v, double2 listed_at) {
  p.x += dt * v.x;
  p.y += dt * v.y;
  return squared({.x = p.x - listed_at.x, .y = p.y - listed_at.y});
}

/// Langevin dynamics of soft discs, which start at rest on a lattice. The state is their places.
struct problem final : iterated<double2> {
  explicit problem(const input& given, double2 (*noise)(int step, int disc) = hashed_noise);

  box space;
};

void measure_weft(trial& current, problem& solved);
/// For a problem with `drawn_noise`.
void measure_output(trial& current, problem& solved);
void measure_captured(trial& current, problem& solved);

} // namespace bench::molecules
