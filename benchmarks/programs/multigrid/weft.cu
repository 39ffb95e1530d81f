#include "harness/weft_variants.hpp"
#include "programs/multigrid/problem.hpp"

#include <weft/weft.hpp>

namespace bench::multigrid {
namespace {

using namespace weft;
using vec = array_ref<double>;

flow smooth(int g, vec from, vec f, vec to) {
  co_await each(over(g, g), out(to), in(f), reads(from), row_position, column_position,
                [g] WEFT_FN(double& v, double b, span<const double> u, int r, int c) {
                  v = u[r * g + c] + 0.2 * defect(u, b, g, r, c);
                });
}

flow v_cycle(device dev, int g, vec u, vec f) {
  if (g == 1) {
    co_await assign(u[0], f[0] / 4);
    co_return;
  }
  const int h = g / 2;
  const buffer<double> t(dev, index_t{g} * g);
  const buffer<double> e(dev, index_t{h} * h);
  const buffer<double> d(dev, index_t{h} * h);
  const flow twice = smooth(g, u, f, t) >> smooth(g, t, f, u);
  co_await twice;
  co_await each(over(g, g), out(t), in(f), reads(u), row_position, column_position,
                [g] WEFT_FN(double& v, double b, span<const double> all, int r, int c) {
                  v = defect(all, b, g, r, c);
                });
  co_await each(
      over(h, h), out(d), reads(t), row_position, column_position,
      [g] WEFT_FN(double& v, span<const double> fine, int r, int c) { v = restricted(fine, g, r, c); });
  co_await fill(e, 0.0);
  co_await v_cycle(dev, h, e, d);
  co_await each(over(g, g), inout(u), reads(e), row_position, column_position,
                [h] WEFT_FN(double& v, span<const double> coarse, int r, int c) {
                  v += interpolated(coarse, h, r, c);
                });
  co_await twice;
}

flow norm_squared(var<double> rr, int g, vec u, vec f) {
  co_await sum(rr, over(g, g), in(f), reads(u), row_position, column_position,
               [g] WEFT_FN(double b, span<const double> all, int r, int c) {
                 const double d = defect(all, b, g, r, c);
                 return d * d;
               });
}

flow solve(device dev, int g, vec u, vec f) {
  const var<double> rr(dev);
  const var<double> ff(dev);
  co_await fill(u, 0.0);
  co_await norm_squared(ff, g, u, f);
  co_await do_while(v_cycle(dev, g, u, f) >> norm_squared(rr, g, u, f), rr > tolerance * tolerance * ff)
      .fail_after(most_cycles)
      .named("cycles");
}

} // namespace

void measure_weft(trial& current, problem& solved) {
  const int n = solved.elements();
  measure_passes(current, solved,
                 solve(gpu(), solved.size, view(solved.state(), n), view(solved.right_side.data(), n)),
                 "cycles");
}

} // namespace bench::multigrid
