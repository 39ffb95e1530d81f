#include "harness/weft_variants.hpp"
#include "programs/gmres/problem.hpp"

#include <weft/weft.hpp>

#include <functional>

namespace bench::gmres {
namespace {

using namespace weft;
using vec = array_ref<double>;
using linear_operator = std::function<flow(vec, vec)>;

flow apply_matrix(stencil a, const vec& x, const vec& y) {
  return each(out(y), reads(x), position,
              [a] WEFT_FN(double& v, span<const double> u, index_t i) { v = a(u, static_cast<int>(i)); });
}

flow three_sweeps(stencil a, vec r, vec z, vec t) {
  const auto sweep = [a] WEFT_FN(double& to, double b, span<const double> u, index_t i) {
    to = u[i] + 0.8 * (b - a(u, static_cast<int>(i))) / a.centre;
  };
  co_await each(out(z), in(r), [a] WEFT_FN(double& v, double b) { v = 0.8 * b / a.centre; });
  co_await each(out(t), in(r), reads(z), position, sweep);
  co_await each(out(z), in(r), reads(t), position, sweep);
}

flow dot(const var<double>& result, const vec& a, const vec& b) {
  return sum(result, in(a), in(b), [] WEFT_FN(double x, double y) { return x * y; });
}

template <class Scalar>
flow axpy(const vec& y, const Scalar& a, const vec& x) {
  return each(inout(y), a, in(x), [] WEFT_FN(double& v, double s, double u) { v += s * u; });
}

template <class Scalar>
flow scale(const vec& y, const Scalar& a, const vec& x) {
  return each(out(y), a, in(x), [] WEFT_FN(double& v, double s, double u) { v = s * u; });
}

flow solve(device dev, linear_operator apply, linear_operator precondition, vec b, vec x, int restarts) {
  const index_t n = b.max_size();
  const buffer<double> vectors(dev, (basis + 1) * n);
  const buffer<double> w(dev, n);
  const buffer<double> z(dev, n);
  const buffer<double> hessenberg(dev, index_t{basis} * (basis + 1));
  const buffer<double> cosines(dev, basis);
  const buffer<double> sines(dev, basis);
  const buffer<double> g(dev, basis + 1);
  const var<double> h(dev);
  const var<double> norm(dev);
  const var<double> bb(dev);
  const var<int> i(dev);
  const var<int> j(dev);
  const auto v = [&](const auto& k) { return vectors.slice(k * n, n); };
  const flow residual =
      apply(x, z) >> each(out(w), in(b), in(z), [] WEFT_FN(double& r, double f, double ax) { r = f - ax; }) >>
      dot(h, w, w) >> assign(norm, sqrt(h));
  const auto arnoldi = [&]() -> flow {
    co_await precondition(v(j), z);
    co_await apply(z, w);
    co_await repeat(j + 1, dot(h, w, v(i)) >> assign(hessenberg[j * (basis + 1) + i], h) >> axpy(w, -h, v(i)))
        .counting(i)
        .named("mgs");
    co_await dot(h, w, w);
    co_await scale(v(j + 1), 1 / sqrt(h), w);
    co_await once(j, sqrt(h), updates(hessenberg), updates(cosines), updates(sines), updates(g),
                  [] WEFT_FN(int k, double below, span<double> all, span<double> c, span<double> s,
                             span<double> y) { givens(k, all, c, s, y, below); });
    co_await assign(norm, abs(g[j + 1]));
  };
  const auto cycle = [&]() -> flow {
    co_await scale(v(0), 1 / norm, w);
    co_await assign(g[0], norm);
    co_await loop_while(norm > tolerance * sqrt(bb), arnoldi()).up_to(basis).counting(j).named("arnoldi");
    co_await once(j, updates(hessenberg), updates(g),
                  [] WEFT_FN(int k, span<double> all, span<double> y) { back_substitute(k, all, y); });
    co_await each(out(w), position, j, reads(vectors), reads(g),
                  [n] WEFT_FN(double& u, index_t p, int k, span<const double> all, span<const double> y) {
                    u = 0;
                    for (int l = 0; l < k; ++l)
                      u += y[l] * all[l * n + p];
                  });
    co_await (precondition(w, z) >> axpy(x, 1.0, z) >> residual);
  };
  co_await (fill(x, 0.0) >> dot(bb, b, b) >> residual);
  co_await loop_while(norm > tolerance * sqrt(bb), cycle()).fail_after(restarts).named("restart");
}

flow make_solver(const problem& solved, int restarts) {
  const int n = solved.elements();
  const stencil a = solved.matrix;
  const buffer<double> spare(gpu(), n);
  return solve(
      gpu(), [a](const vec& x, const vec& y) { return apply_matrix(a, x, y); },
      [=](const vec& r, const vec& z) { return three_sweeps(a, r, z, spare); },
      view(solved.right_side.data(), n), view(solved.state(), n), restarts);
}

} // namespace

void measure_weft(trial& current, problem& solved) {
  measure_passes(current, solved, make_solver(solved, most_restarts), "arnoldi");
}

void measure_compile(trial& current, problem& solved) {
  measure_compiling(
      current, solved, [&](int extra) { return make_solver(solved, most_restarts + extra); },
      [&](const program& compiled) {
        compiled.run();
        // The time is for the program as a whole.
        solved.report_passes(1);
      });
}

} // namespace bench::gmres
