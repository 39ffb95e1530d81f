#include "programs/policy/problem.hpp"

#include <random>

namespace bench::policy {
namespace {

/// Most moves stay near their state, as a stock or a queue does.
std::vector<choices> random_process(int states) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> reward(0, 1);
  std::vector<choices> process(states);
  for (int state = 0; state < states; ++state)
    for (move& one : process[state].all)
      one = {.reward = reward(random),
             .intended = static_cast<int>((state + random() % 64) % states),
             .other = static_cast<int>(random() % states)};
  return process;
}

double bellman_error(const std::vector<choices>& process, const std::vector<double>& values) {
  std::vector<double> next;
  next.reserve(values.size());
  for (const choices& open : process)
    next.push_back(open.best_value(values.data()));
  return distance_from(std::move(next))(values);
}

} // namespace

problem::problem(const input& given)
    : iterated(
          given.size, std::vector<double>(given.size),
          [process = random_process(given.size)](const std::vector<double>& values) {
            return bellman_error(process, values);
          },
          tolerance),
      actions(random_process(size)) {}

} // namespace bench::policy
