#include "programs/molecules/problem.hpp"

#include <weft/dsl/function/random_stream.hpp>

namespace bench::molecules {
namespace {

constexpr double spacing = 1.15;

box box_for(int side) {
  if (side < 4)
    throw std::invalid_argument("the size is the lattice's side, at least 4");
  return {.discs = cells_of(side),
          .cells = static_cast<int>(side * spacing / (1 + skin)),
          .length = side * spacing};
}

std::vector<double2> lattice(int side) {
  std::vector<double2> places;
  for (int row = 0; row < side; ++row)
    for (int column = 0; column < side; ++column)
      places.push_back({.x = column * spacing, .y = row * spacing});
  return places;
}

/// It makes new lists far more often than it needs to.
auto distance_from_host_run(int side, double2 (*noise)(int, int)) {
  const box space = box_for(side);
  std::vector<double2> x = lattice(side);
  std::vector<double2> v(x.size());
  std::vector<int> members(static_cast<std::size_t>(cells_of(space.cells)) * most_members);
  std::vector<int> list(x.size() * most_neighbours);
  std::vector<int> neighbours(x.size());
  for (int step = 0; step < steps; ++step) {
    if (step % 4 == 0) {
      std::vector<int> counts(cells_of(space.cells));
      for (int i = 0; i < space.discs; ++i)
        members.at(space.cell_of(x[i]) * most_members + counts[space.cell_of(x[i])]++) = i;
      for (int i = 0; i < space.discs; ++i)
        neighbours[i] = space.link(i, x.data(), counts.data(), members.data(), list.data());
    }
    for (int i = 0; i < space.discs; ++i)
      space.kick(v[i], i, neighbours[i], noise(step, i), x.data(), list.data());
    for (int i = 0; i < space.discs; ++i)
      drift(x[i], v[i], {});
  }
  return [space, x](const std::vector<double2>& actual) {
    double total = 0;
    for (int i = 0; i < space.discs; ++i)
      total += squared(space.gap(actual[i], x[i]));
    return std::sqrt(total);
  };
}

} // namespace

double2 drawn_noise(int step, int disc) {
  weft::random_stream stream =
      weft::detail::draws_input::assemble(noise_seed, static_cast<std::uint64_t>(step), disc);
  return {.x = stream.uniform<double>(), .y = stream.uniform<double>()};
}

problem::problem(const input& given, double2 (*noise)(int step, int disc))
    : iterated(given.size, lattice(given.size), distance_from_host_run(given.size, noise), 1e-6),
      space(box_for(size)) {}

} // namespace bench::molecules
