#include "programs/kmeans/problem.hpp"

#include <random>

namespace bench::kmeans {
namespace {

/// Their coordinates are whole numbers, so that sums are exact in any order.
std::vector<point> scatter(int count) {
  if (count < clusters)
    throw std::invalid_argument("the size is the number of points, at least 32");
  std::mt19937 random(1);
  std::vector<point> means(clusters);
  for (point& mean : means)
    for (float& x : mean.x)
      x = static_cast<float>(60 + random() % 130);
  std::vector<point> points(count);
  for (point& p : points) {
    p = means[random() % clusters];
    for (float& x : p.x)
      x += static_cast<float>(random() % 61 + random() % 61) - 60;
  }
  return points;
}

std::vector<point> first_centres(std::vector<point> points) {
  points.resize(clusters);
  return points;
}

/// How far one more pass would move a centre, times the points that it has.
double further_movement(const std::vector<point>& points, const std::vector<point>& centres) {
  std::vector<double> offsets(std::size_t{clusters} * dimensions);
  for (const point& p : points) {
    const int k = nearest(p, centres);
    for (int d = 0; d < dimensions; ++d)
      offsets[k * dimensions + d] += p.x[d] - centres[k].x[d];
  }
  return distance_from(std::vector<double>(offsets.size()))(offsets);
}

} // namespace

// The host may round differently, and so give a point that lies between two centres to the other one.
problem::problem(const input& given)
    : iterated(
          given.size, first_centres(scatter(given.size)),
          [all = scatter(given.size)](const std::vector<point>& centres) {
            return further_movement(all, centres);
          },
          100),
      points(scatter(size)) {}

} // namespace bench::kmeans
