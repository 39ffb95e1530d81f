#include "handwritten/enqueue.hpp"
#include "handwritten/kernel.hpp"
#include "programs/molecules/problem.hpp"

namespace bench::molecules {
namespace {

struct gas {
  box space;
  double2* v;
  double2* listed_at;
  int* counts;
  int* members;
  int* list;
  int* neighbours;
  /// For each step but the first, whether it needs new lists.
  int* is_stale;

  __device__ bool relinks(int step) const { return step == 0 || is_stale[step] != 0; }
};

__global__ void bin_discs(gas all, const double2* x, int step) {
  if (!all.relinks(step))
    return;
  for_each_index(all.space.discs, [&](int i) {
    const int cell = all.space.cell_of(all.listed_at[i] = x[i]);
    if (const int place = atomicAdd(&all.counts[cell], 1); place < most_members)
      all.members[cell * most_members + place] = i;
  });
}

__global__ void link_discs(gas all, const double2* x, int step) {
  if (all.relinks(step))
    for_each_index(all.space.discs, [&](int i) {
      all.neighbours[i] = min(all.space.link(i, x, all.counts, all.members, all.list), most_neighbours);
    });
}

/// The places alternate between two arrays, so that the force and the move are one kernel.
__global__ void advance_discs(gas all, const double2* x, double2* next, int step) {
  if (all.relinks(step))
    for_each_index(all.space.cells * all.space.cells, [&](int cell) { all.counts[cell] = 0; });
  for_each_index(all.space.discs, [&](int i) {
    double2 v = all.v[i];
    double2 p = x[i];
    all.space.kick(v, i, all.neighbours[i], hashed_noise(step, i), x, all.list);
    if (drift(p, v, all.listed_at[i]) > safe_drift_squared)
      all.is_stale[step + 1] = 1;
    all.v[i] = v;
    next[i] = p;
  });
}

} // namespace

void measure_captured(trial& current, problem& solved) {
  cudaStream_t stream = current.stream();
  const std::size_t n = solved.space.discs;
  const device_array<double2> v(n);
  const device_array<double2> listed_at(n);
  const device_array<double2> spare(n);
  const device_array<int> counts(cells_of(solved.space.cells));
  const device_array<int> members(counts.size() * most_members);
  const device_array<int> list(n * most_neighbours);
  const device_array<int> neighbours(n);
  const device_array<int> is_stale(steps + 1);
  const gas all{.space = solved.space,
                .v = v.data(),
                .listed_at = listed_at.data(),
                .counts = counts.data(),
                .members = members.data(),
                .list = list.data(),
                .neighbours = neighbours.data(),
                .is_stale = is_stale.data()};
  const launch_shape shape = covering(solved.space.discs);
  const action run = captured(stream, [&] {
    v.clear(stream);
    counts.clear(stream);
    is_stale.clear(stream);
    double2* x = solved.state();
    double2* next = spare.data();
    static_assert(steps % 2 == 0);
    for (int step = 0; step < steps; ++step, std::swap(x, next)) {
      enqueue(stream, shape, bin_discs, all, x, step);
      enqueue(stream, shape, link_discs, all, x, step);
      enqueue(stream, shape, advance_discs, all, x, next, step);
    }
  });
  current.measure("hand_captured", solved, run, {.after = [&] { solved.report_passes(steps); }});
}

} // namespace bench::molecules
