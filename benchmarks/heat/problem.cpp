#include "heat/problem.hpp"

#include <limits>
#include <numbers>

namespace bench::heat {
namespace {

int steps_for(int side, int rank) { return std::pow(side, rank) > 1 << 22 ? 10 : 400; }

/// About the longest wave that loses a tenth of its height in a run, so that a missing step shows.
double angle_for(int side, int rank) {
  const double waves =
      std::ceil(std::acos(std::pow(0.9, 1.0 / steps_for(side, rank))) * (side + 1) / std::numbers::pi);
  return std::numbers::pi * waves / (side + 1);
}

/// A product of sines, which each step only multiplies by the cosine of their angle.
template <class T>
std::vector<T> sines_after(int side, int rank, int steps) {
  if (std::pow(side, rank) > 1 << 28)
    throw std::invalid_argument("the size is a grid's side, with at most 2^28 points in all");
  const double angle = angle_for(side, rank);
  std::vector<double> line(side);
  for (int i = 0; i < side; ++i)
    line[i] = std::sin(angle * (i + 1));
  std::vector<T> grid{static_cast<T>(std::pow(std::cos(angle), steps))};
  for (int axis = 0; axis < rank; ++axis) {
    std::vector<T> wider;
    wider.reserve(grid.size() * line.size());
    for (const T outer : grid)
      for (const double inner : line)
        wider.push_back(static_cast<T>(outer * inner));
    grid = std::move(wider);
  }
  return grid;
}

} // namespace

template <class T, int Rank>
problem<T, Rank>::problem(const input& given)
    : iterated<T>(given.size, sines_after<T>(given.size, Rank, 0),
                  distance_from(sines_after<T>(given.size, Rank, steps_for(given.size, Rank))),
                  4 * steps_for(given.size, Rank) * std::sqrt(given.size) *
                      std::numeric_limits<T>::epsilon()),
      steps(steps_for(given.size, Rank)) {}

template struct problem<double, 2>;
template struct problem<float, 3>;

} // namespace bench::heat
