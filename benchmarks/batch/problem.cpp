#include "batch/problem.hpp"

#include <cmath>
#include <stdexcept>

namespace bench::batch {
namespace {

double shift_of(int number) { return std::pow(10.0, -3 + 0.1 * (number % 41)); }

std::vector<double> all_shifts(int count) {
  std::vector<double> shifts(count);
  for (int number = 0; number < count; ++number)
    shifts[number] = shift_of(number);
  return shifts;
}

/// The largest relative residual, squared, or a NaN.
double worst_residual(bool are_chains, const std::vector<int>& starts, const std::vector<double>& x) {
  const std::vector<double> b = rippled(starts.back());
  std::vector<double> residuals;
  for (int number = 0; number + 1 < static_cast<int>(starts.size()); ++number) {
    const int first = starts[number];
    const int length = starts[number + 1] - first;
    double rr = 0;
    double bb = 0;
    for (int i = 0; i < length; ++i) {
      const double product = are_chains ? chain_product(&x[first], i, length, shift_of(number))
                                        : grid_product(&x[first], i, shift_of(number));
      rr += (b[first + i] - product) * (b[first + i] - product);
      bb += b[first + i] * b[first + i];
    }
    residuals.push_back(rr / bb);
  }
  return distance_from(std::vector<double>(residuals.size()))(residuals);
}

template <class Length>
std::vector<int> starts_of(int count, const Length& length_of) {
  if (count > 1'000'000)
    throw std::invalid_argument("the size is the number of problems, at most 1000000");
  std::vector<int> starts{0};
  for (int number = 0; number < count; ++number)
    starts.push_back(starts.back() + length_of(number));
  return starts;
}

} // namespace

problem::problem(int count, bool are_chains, const std::vector<int>& offsets)
    : iterated(
          count, std::vector<double>(offsets.back()),
          [=](const std::vector<double>& x) { return worst_residual(are_chains, offsets, x); },
          1.5 * squared_tolerance),
      starts(offsets), shifts(all_shifts(count)), right_sides(rippled(offsets.back())) {}

problem make_grids(const input& given) {
  return {given.size, false, starts_of(given.size, [](int /*number*/) { return side * side; })};
}

problem make_chains(const input& given) {
  return {given.size, true, starts_of(given.size, [](int number) { return 1 + number * 13 % side; })};
}

} // namespace bench::batch
