#include "handwritten/enqueue.hpp"
#include "handwritten/kernel.hpp"
#include "programs/policy/problem.hpp"

namespace bench::policy {
namespace {

/// Sets `*moves` if any value changes by more than the tolerance, which needs no reduction.
__global__ void improve_values(int states, const choices* actions, const double* values, double* next,
                               int* moves) {
  for_each_index(states, [&](int i) {
    const double best = next[i] = actions[i].best_value(values);
    if (fabs(best - values[i]) > tolerance && moves != nullptr)
      *moves = 1;
  });
}

} // namespace

void measure_captured(trial& current, problem& solved) {
  constexpr int passes = 16;
  cudaStream_t stream = current.stream();
  const device_array<double> spare(solved.size);
  const device_array<int> moves(1);
  const action some = captured(stream, [&] {
    moves.clear(stream);
    double* values = solved.state();
    double* next = spare.data();
    for (int pass = 1; pass <= passes; ++pass, std::swap(values, next))
      enqueue(stream, covering(solved.size), improve_values, solved.size, solved.actions.data(), values, next,
              pass == passes ? moves.data() : nullptr);
  });
  const auto solve = until_small(stream, some, passes, moves.data(), 0, most_passes);
  current.measure("hand_captured", solved, [&] { solved.report_passes(solve()); });
}

} // namespace bench::policy
