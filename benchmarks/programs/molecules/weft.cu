#include "harness/weft_variants.hpp"
#include "programs/molecules/problem.hpp"

#include <weft/weft.hpp>

#include <cuda/atomic>

#include <algorithm>
#include <optional>

namespace bench::molecules {
namespace {

using namespace weft;

/// The noise comes from a hash, unless there is a `source`. A `snapshot` follows every hundredth step.
flow simulate(device dev, box space, const array_ref<double2>& x,
              const std::optional<random_source>& source = {}, const std::optional<flow>& snapshot = {}) {
  const index_t n = space.discs;
  const index_t cells = cells_of(space.cells);
  const buffer<double2> v(dev, n);
  const buffer<double2> listed_at(dev, n);
  const buffer<int> counts(dev, cells);
  const buffer<int> members(dev, cells * most_members);
  const buffer<int> list(dev, n * most_neighbours);
  const buffer<int> neighbours(dev, n);
  const var<int> step(dev);
  const var<double> furthest(dev);
  const auto bin = each(
      in(x), out(listed_at), position, updates(counts), writes(members), may_fail("a cell is full"),
      [space] WEFT_FN(double2 p, double2 & kept, int i, span<int> count, span<int> member, failure fail) {
        kept = p;
        const int cell = space.cell_of(p);
        const int place = cuda::atomic_ref<int, cuda::thread_scope_device>(count[cell])
                              .fetch_add(1, cuda::memory_order_relaxed);
        if (place < most_members)
          member[cell * most_members + place] = i;
        else
          fail();
      });
  const auto link = each(out(neighbours), position, reads(x), reads(counts), reads(members), writes(list),
                         may_fail("a list is full"),
                         [space] WEFT_FN(int& found, int i, span<const double2> all, span<const int> count,
                                         span<const int> member, span<int> linked, failure fail) {
                           found = space.link(i, all, count, member, linked);
                           if (found > most_neighbours)
                             fail();
                         });
  const auto drawn_kick = [space] WEFT_FN(double2 & velocity, int found, int i, random_stream noise,
                                          span<const double2> all, span<const int> linked) {
    space.kick(velocity, i, found, {.x = noise.uniform<double>(), .y = noise.uniform<double>()}, all, linked);
  };
  const auto force =
      source ? each(inout(v), in(neighbours), position, draws(*source), reads(x), reads(list), drawn_kick)
             : each(inout(v), in(neighbours), position, step, reads(x), reads(list),
                    [space] WEFT_FN(double2 & velocity, int found, int i, int now, span<const double2> all,
                                    span<const int> linked) {
                      space.kick(velocity, i, found, hashed_noise(now, i), all, linked);
                    });
  const auto move =
      maximum(furthest, inout(x), in(v), in(listed_at),
              [] WEFT_FN(double2 & p, double2 velocity, double2 kept) { return drift(p, velocity, kept); });
  const flow pass = when(furthest > safe_drift_squared, fill(counts, 0) >> bin >> link) >> force >> move >>
                    assign(step, step + 1);
  return fill(v, double2{}) >> assign(step, 0) >> assign(furthest, 1e9) >>
         repeat(steps, snapshot ? flow(pass >> when(step % 100 == 0, *snapshot)) : pass).named("steps");
}

} // namespace

void measure_weft(trial& current, problem& solved) {
  measure_passes(current, solved, simulate(gpu(), solved.space, view(solved.state(), solved.space.discs)),
                 "steps");
}

void measure_output(trial& current, problem& solved) {
  const array_ref<double2> x = view(solved.state(), solved.space.discs);
  const random_source source(gpu(), noise_seed);
  std::vector<double2> latest(x.max_size());
  int snapshots = 0;
  const flow snapshot = send_to_host(reads(x), [&](span<const double2> places) {
    std::ranges::copy(places, latest.begin());
    ++snapshots;
  });
  const auto restart = [&] {
    source.set_state({.seed = noise_seed, .counter = 0});
    snapshots = 0;
  };
  const auto count_passes = [&](const run_report& report) {
    solved.report_passes(static_cast<int>(report.passes("steps")));
  };
  const auto check_snapshots = [&] {
    if (snapshots != steps / 100)
      throw std::runtime_error("wrong result: " + std::to_string(snapshots) + " snapshots arrived");
  };
  measure_flow(current, solved, simulate(gpu(), solved.space, x, source, snapshot),
               {.before = restart, .after = check_snapshots}, count_passes);
  const program silent = compile(gpu(), simulate(gpu(), solved.space, x, source));
  current.measure("no_output", solved, [&] { count_passes(silent.launch(current.stream()).wait()); },
                  {.before = restart});
}

} // namespace bench::molecules
