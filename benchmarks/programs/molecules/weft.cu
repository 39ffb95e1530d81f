#include "harness/weft_variants.hpp"
#include "programs/molecules/problem.hpp"

#include <weft/weft.hpp>

#include <cuda/atomic>

namespace bench::molecules {
namespace {

using namespace weft;

flow simulate(device dev, box space, const array_ref<double2>& x) {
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
  const auto force =
      each(inout(v), in(neighbours), position, step, reads(x), reads(list),
           [space] WEFT_FN(double2 & velocity, int found, int i, int now, span<const double2> all,
                           span<const int> linked) { space.kick(velocity, i, found, now, all, linked); });
  const auto move =
      maximum(furthest, inout(x), in(v), in(listed_at),
              [] WEFT_FN(double2 & p, double2 velocity, double2 kept) { return drift(p, velocity, kept); });
  return fill(v, double2{}) >> assign(step, 0) >> assign(furthest, 1e9) >>
         repeat(steps, when(furthest > safe_drift_squared, fill(counts, 0) >> bin >> link) >> force >> move >>
                           assign(step, step + 1))
             .named("steps");
}

} // namespace

void measure_weft(trial& current, problem& solved) {
  measure_passes(current, solved, simulate(gpu(), solved.space, view(solved.state(), solved.space.discs)),
                 "steps");
}

} // namespace bench::molecules
