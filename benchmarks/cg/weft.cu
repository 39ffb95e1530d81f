#include "cg/problem.hpp"
#include "harness/weft_variants.hpp"

#include <weft/weft.hpp>

namespace bench::cg {
namespace {

/// The textbook loop, not yet bounded, and what a run needs around it.
struct textbook {
  weft::detail::loop loop;
  hooks around;
};

textbook make_solver(problem& poisson, bool awaited) {
  using namespace weft;
  const linear_system system = poisson.view();
  const int side = system.side;
  const int count = system.count;
  const auto x = view(system.x, count);
  const auto r = view(system.r, count);
  const auto p = view(system.p, count);
  const auto q = view(system.q, count);
  const var<double> rr(gpu());
  const var<double> pq(gpu());
  const var<double> next(gpu());
  const var<int> iterations(gpu());

  const auto times = [] WEFT_FN(double a, double b) { return a * b; };
  const auto axpy = [] WEFT_FN(double& y, double v, double a) { y += a * v; };
  const auto xpby = [] WEFT_FN(double& y, double v, double b) { y = v + b * y; };
  const auto stencil = [=] WEFT_FN(index_t i, span<const double> v, double& y) {
    y = laplacian(v.data(), static_cast<int>(i), side, count);
  };

  // clang-format off
  const auto iteration =
         each(position, reads(p), out(q), stencil)
      >> sum(pq, in(p), in(q), times)
      >> each(inout(x), in(p), rr / pq, axpy)
      >> each(inout(r), in(q), -(rr / pq), axpy)
      >> sum(next, in(r), in(r), times)
      >> each(inout(p), in(r), next / rr, xpby)
      >> assign(rr, next);
  // clang-format on
  const auto looped = [&](const auto& body) {
    return textbook{.loop = loop_while(rr > tolerance, body).counting(iterations),
                    .around = {.before = [=] { rr.set(count); },
                               .after = [=, &poisson] { poisson.report_iterations(iterations.get()); }}};
  };
  if (!awaited)
    return looped(iteration);
#if WEFT_HAS_COROUTINE_FLOWS
  return looped([&]() -> flow {
    co_await each(position, reads(p), out(q), stencil);
    co_await sum(pq, in(p), in(q), times);
    co_await each(inout(x), in(p), rr / pq, axpy);
    co_await each(inout(r), in(q), -(rr / pq), axpy);
    co_await sum(next, in(r), in(r), times);
    co_await each(inout(p), in(r), next / rr, xpby);
    co_await assign(rr, next);
  }());
#else
  throw usage_error("cg_flow is a coroutine; build the benchmarks with GCC 13 or newer");
#endif
}

void measure_solver(trial& current, problem& poisson, bool awaited) {
  const textbook made = make_solver(poisson, awaited);
  measure_flow(current, poisson, made.loop.up_to(poisson.view().iteration_limit), made.around);
}

} // namespace

void measure_weft(trial& current, problem& poisson) { measure_solver(current, poisson, false); }

void measure_weft_flow(trial& current, problem& poisson) { measure_solver(current, poisson, true); }

void measure_compile(trial& current, problem& poisson) {
  poisson.count_per_solve();
  hooks around;
  const auto make = [&](int extra) -> weft::flow {
    const textbook made = make_solver(poisson, false);
    around = made.around;
    return made.loop.up_to(poisson.view().iteration_limit + extra);
  };
  measure_compiling(current, poisson, make, [&](const weft::program& compiled) {
    around.before();
    compiled.run();
    around.after();
  });
}

} // namespace bench::cg
