#include "harness/weft_variants.hpp"
#include "programs/pagerank/problem.hpp"

#include <weft/weft.hpp>

namespace bench::pagerank {

void measure_weft(trial& current, problem& solved) {
  using namespace weft;
  const device dev = gpu();
  const array_ref<double> ranks = view(solved.state(), solved.size);
  const buffer<double> shares(dev, solved.size);
  const buffer<double> received(dev, solved.size);
  const var<double> stranded(dev);
  const var<double> change(dev);
  const auto share = sum(stranded, in(ranks), in(view(solved.degrees)), out(shares),
                         [] WEFT_FN(double rank, int degree, double& each_edge) {
                           each_edge = degree != 0 ? rank / degree : 0;
                           return degree != 0 ? 0 : rank;
                         });
  const auto collect = sum(by_segment(received, view(solved.starts)), in(view(solved.sources)), reads(shares),
                           [] WEFT_FN(int source, span<const double> of) { return of[source]; });
  const auto update =
      sum(change, inout(ranks), in(received), (1 - damping + damping * stranded) / solved.size,
          [] WEFT_FN(double& rank, double got, double base) {
            const double before = rank;
            rank = base + damping * got;
            return fabs(rank - before);
          });
  measure_passes(
      current, solved,
      do_while(share >> collect >> update, change > tolerance).fail_after(most_passes).named("sweeps"),
      "sweeps");
}

} // namespace bench::pagerank
