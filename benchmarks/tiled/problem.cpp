#include "tiled/problem.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <random>

namespace bench::tiled {
namespace {

constexpr int largest_side = 1 << 15;

std::size_t square(int side) {
  if (side > largest_side)
    throw std::invalid_argument("--size is a matrix's side here, and at most " +
                                std::to_string(largest_side));
  return static_cast<std::size_t>(side) * side;
}

/// A different normal number for every position, and never zero.
float marker(std::size_t position) {
  return std::bit_cast<float>(static_cast<std::uint32_t>(0x0080'0000 + position));
}

std::vector<float> markers(int side) {
  std::vector<float> values(square(side));
  for (std::size_t position = 0; position < values.size(); ++position)
    values[position] = marker(position);
  return values;
}

/// Whole numbers from -8 to 8, so that sums of their products are exact in any order.
std::vector<float> small_numbers(std::size_t count, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<float> values(count);
  std::ranges::generate(values, [&] { return static_cast<float>(random() % 17) - 8; });
  return values;
}

/// A matrix of whole numbers times a vector, modulo 2^64.
std::vector<std::uint64_t> times(const std::vector<float>& matrix, const std::vector<std::uint64_t>& vector) {
  std::vector<std::uint64_t> result(vector.size());
  for (std::size_t row = 0; row < vector.size(); ++row)
    for (std::size_t column = 0; column < vector.size(); ++column) {
      const float entry = matrix[row * vector.size() + column];
      if (entry != std::trunc(entry) || std::fabs(entry) > 1e9F)
        throw std::runtime_error("wrong result: row " + std::to_string(row) + " holds " +
                                 std::to_string(entry));
      result[row] += static_cast<std::uint64_t>(static_cast<std::int64_t>(entry)) * vector[column];
    }
  return result;
}

} // namespace

transpose_problem::transpose_problem(int side)
    : workload(side), source(markers(side)), target(square(side)) {}

void transpose_problem::check() const {
  const std::vector<float> found = target.download();
  const auto side = static_cast<std::size_t>(size);
  for (std::size_t row = 0; row < side; ++row)
    for (std::size_t column = 0; column < side; ++column)
      if (found[row * side + column] != marker(copies ? row * side + column : column * side + row))
        throw std::runtime_error("wrong result: row " + std::to_string(row) + ", column " +
                                 std::to_string(column));
}

product_problem::product_problem(int side)
    : workload(side), left(small_numbers(square(side), 1)), right(small_numbers(square(side), 2)),
      product(square(side)) {}

// Freivalds' test: with random 64-bit weights, a wrong element all but certainly changes its row's sum.
void product_problem::check() const {
  std::vector<std::uint64_t> weights(size);
  std::ranges::generate(weights, std::mt19937_64(3));
  require_equal(times(product.download(), weights), times(left.download(), times(right.download(), weights)));
}

} // namespace bench::tiled
