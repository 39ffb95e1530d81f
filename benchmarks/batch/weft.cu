#include "batch/problem.hpp"
#include "harness/weft_variants.hpp"

#include <weft/weft.hpp>

namespace bench::batch {
namespace {

using namespace weft;

struct on_grid {
  WEFT_FN double operator()(double& q, span<const double> p, int i, double shift) const {
    return (q = grid_product(p, i, shift)) * p[i];
  }
};

struct on_chain {
  WEFT_FN double operator()(double& q, span<const double> p, int i, double shift) const {
    return (q = chain_product(p, i, static_cast<int>(p.size()), shift)) * p[i];
  }
};

struct work_arrays {
  array_ref<double> r, p, q;
};

template <class Operator>
flow solve(const array_ref<double>& b, const array_ref<double>& x, const var<double>& shift,
           const work_arrays& own) {
  const device dev = gpu();
  const var<double> rr(dev);
  const var<double> old(dev);
  const var<double> pq(dev);
  const var<double> bb(dev);
  const auto start = sum(rr, in(b), out(x), out(own.r), out(own.p),
                         [] WEFT_FN(double given, double& solution, double& r, double& p) {
                           solution = 0;
                           r = p = given;
                           return given * given;
                         });
  const auto advance = sum(rr, inout(x), inout(own.r), in(own.p), in(own.q), old / pq,
                           [] WEFT_FN(double& solution, double& r, double p, double q, double alpha) {
                             solution += alpha * p;
                             r -= alpha * q;
                             return r * r;
                           });
  const auto turn = each(inout(own.p), in(own.r), rr / old,
                         [] WEFT_FN(double& p, double r, double beta) { p = r + beta * p; });
  const auto pass =
      sum(pq, out(own.q), reads(own.p), position, shift, Operator{}) >> assign(old, rr) >> advance >> turn;
  return start >> assign(bb, rr) >> loop_while(rr > squared_tolerance * bb, pass).fail_after(most_iterations);
}

void measure_batch(trial& current, problem& solved, const flow& work) {
  measure_flow(current, solved, work, {.after = [&] { solved.report_passes(1); }});
}

} // namespace

void measure_weft_grids(trial& current, problem& solved) {
  constexpr int n = side * side;
  const array_ref<double> x = view(solved.state(), solved.elements());
  measure_batch(current, solved, batched(solved.size, [&](const var<index_t>& k) {
                  const var<double> shift(gpu());
                  const auto own = [] { return buffer<double>(gpu(), n); };
                  return assign(shift, view(solved.shifts)[k]) >>
                         solve<on_grid>(view(solved.right_sides).slice(k * n, n), x.slice(k * n, n), shift,
                                        {.r = own(), .p = own(), .q = own()});
                }));
}

void measure_weft_chains(trial& current, problem& solved) {
  const array_ref<double> x = view(solved.state(), solved.elements());
  const array_ref<int> starts = view(solved.starts);
  measure_batch(current, solved, batched(solved.size, [&](const var<index_t>& k) {
                  const var<double> shift(gpu());
                  const var<int> first(gpu());
                  const var<int> n(gpu());
                  const auto own = [&] { return buffer<double>(gpu(), side).slice(0, n); };
                  return assign(shift, view(solved.shifts)[k]) >> assign(first, starts[k]) >>
                         assign(n, starts[k + 1] - first) >>
                         solve<on_chain>(view(solved.right_sides).slice(first, n), x.slice(first, n), shift,
                                         {.r = own(), .p = own(), .q = own()});
                }));
}

} // namespace bench::batch
