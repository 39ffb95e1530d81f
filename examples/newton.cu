// Newton's method for the Poisson-Boltzmann equation -Δu + sinh u = f on the unit square. Each step solves
// for its direction by conjugate gradients and then searches along it. Each method is a coroutine, and the
// three loops are one graph launch.
#include "support/choose_device.hpp"
#include "support/run_main.hpp"
#include "support/run_with_progress.hpp"

#include <weft/weft.hpp>

#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <vector>

namespace {

using namespace weft;

/// The five-point form of -Δ on `side` by `side` inner points, with zero on the boundary.
struct grid {
  int side;

  WEFT_FN double laplacian(span<const double> v, index_t i) const {
    const index_t row = i / side;
    const index_t column = i % side;
    const double neighbours = (column > 0 ? v[i - 1] : 0) + (column + 1 < side ? v[i + 1] : 0) +
                              (row > 0 ? v[i - side] : 0) + (row + 1 < side ? v[i + side] : 0);
    return (4 * v[i] - neighbours) * (side + 1) * (side + 1);
  }
};

struct problem {
  device dev;
  grid points;
  buffer<double> f;
  buffer<double> u;
  /// f + Δu - sinh u, at the last point that was tried.
  buffer<double> residual;
};

/// Sets the residual at `point`, and gives its norm.
flow_of<var<double>> residual_norm(const problem& s, const buffer<double>& point) {
  const grid points = s.points;
  const var<double> norm(s.dev);
  const auto square = [points] WEFT_FN(double& r, double f, span<const double> u, index_t i) {
    r = f - points.laplacian(u, i) - std::sinh(u[i]);
    return r * r;
  };
  co_await (sum(norm, out(s.residual), in(s.f), reads(point), position, square) >> assign(norm, sqrt(norm)));
  co_return norm;
}

/// Solves (-Δ + cosh u) x = residual by conjugate gradients, to three digits, which is all that a step needs.
flow_of<buffer<double>> newton_direction(const problem& s, const var<double>& norm) {
  const grid points = s.points;
  const index_t n = s.u.size();
  // NOLINTBEGIN(readability-isolate-declaration): the textbook's names read best side by side.
  const buffer<double> x(s.dev, n), r(s.dev, n), p(s.dev, n), q(s.dev, n);
  const var<double> pq(s.dev), next(s.dev);
  // NOLINTEND(readability-isolate-declaration)
  const auto times = [] WEFT_FN(double a, double b) { return a * b; };
  const auto axpy = [] WEFT_FN(double& y, double v, double alpha) { y += alpha * v; };
  const auto xpby = [] WEFT_FN(double& y, double v, double beta) { y = v + beta * y; };
  const auto jacobian = [points] WEFT_FN(double& y, double u, span<const double> v, index_t i) {
    y = points.laplacian(v, i) + std::cosh(u) * v[i];
  };

  const var<double> rr = co_await let(norm * norm);
  co_await (fill(x, 0.0) >> copy(s.residual, r) >> copy(s.residual, p));
  // Most of the time goes here.
  // clang-format off
  co_await loop_while(rr > 1e-6 * norm * norm,
         each(out(q), in(s.u), reads(p), position, jacobian)
      >> sum(pq, in(p), in(q), times)
      >> each(inout(x), in(p), rr / pq, axpy)
      >> each(inout(r), in(q), -(rr / pq), axpy)
      >> sum(next, in(r), in(r), times)
      >> each(inout(p), in(r), next / rr, xpby)
      >> assign(rr, next)).up_to(n).named("conjugate gradients");
  // clang-format on
  co_return x;
}

/// Moves u along `direction`, halving the step until the residual's norm falls enough.
flow line_search(const problem& s, const buffer<double>& direction, const var<double>& norm) {
  const buffer<double> trial(s.dev, s.u.size());
  const var<double> length = co_await let(s.dev, 1.0);
  const auto attempt = [&]() -> flow {
    co_await each(out(trial), in(s.u), in(direction), length,
                  [] WEFT_FN(double& y, double u, double d, double t) { y = u + t * d; });
    const var<double> reached = co_await residual_norm(s, trial);
    // Where sinh overflows, the comparison is false and the search goes on.
    co_await when(reached <= (1 - 1e-4 * length) * norm,
                  copy(trial, s.u) >> assign(norm, reached) >> break_if(true))
        .otherwise(assign(length, 0.5 * length) >>
                   require(length > 1e-12, "no step lowers the residual; raise --tolerance"));
  };
  co_await loop_while(true, attempt()).named("line search");
}

flow newton_step(const problem& s, const var<double>& norm) {
  const buffer<double> direction = co_await newton_direction(s, norm);
  co_await line_search(s, direction, norm);
}

/// Solves from the present u, until the residual's norm is at most `goal`.
flow newton(const problem& s, double goal, int limit) {
  const var<double> norm = co_await residual_norm(s, s.u);
  co_await require(isfinite(norm), "the residual is not finite; lower --amplitude");
  co_await loop_while(norm > goal, newton_step(s, norm)).fail_after(limit).named("newton");
}

/// u = 16 a x(1 - x) y(1 - y), on which the five-point form is exact, and the f that it solves for.
struct known_solution {
  known_solution(int side, double amplitude) {
    const auto arch = [=](int i) { return (i + 1.0) * (side - i) / (side + 1) / (side + 1); };
    for (int row = 0; row < side; ++row) {
      for (int column = 0; column < side; ++column) {
        u.push_back(16 * amplitude * arch(row) * arch(column));
        f.push_back(32 * amplitude * (arch(row) + arch(column)) + std::sinh(u.back()));
        f_norm = std::hypot(f_norm, f.back());
      }
    }
  }

  std::vector<double> u;
  std::vector<double> f;
  double f_norm = 0;
};

int run(int argc, char** argv) {
  int side = 64;
  int limit = 100;
  double amplitude = 10;
  double tolerance = 1e-10;
  bool unoptimised = false;
  bool explain = false;
  examples::command_line line("newton", "Solves -Δu + sinh u = f by Newton's method with a line search.");
  line.option("--side", "points along each side of the grid", side, 1, 4096)
      .option("--amplitude", "the height of the solution; more is harder", amplitude, 0.0, 1000.0)
      .option("--tolerance", "the relative residual to reach", tolerance, 1e-16, 1.0)
      .option("--max-steps", "give up after this many", limit, 0, 1'000'000)
      .flag("--unoptimised", "turn the passes off", unoptimised)
      .flag("--explain", "print what the optimiser chose", explain);
  if (!line.parse(argc, argv))
    return 0;
  const device dev = examples::choose_device(line);

  const known_solution exact(side, amplitude);
  const problem s{.dev = dev,
                  .points = {side},
                  .f = buffer<double>(dev, exact.f),
                  .u = buffer<double>(dev, side * side),
                  .residual = buffer<double>(dev, side * side)};
  const double goal = tolerance * exact.f_norm;
  const program solver =
      compile(dev, newton(s, goal, limit), unoptimised ? compile_options::unoptimised() : compile_options{});
  if (explain)
    std::printf("%s", solver.explain().c_str());
  const run_report report = examples::run_with_progress(solver);

  const std::vector<double> u = s.u.to_host();
  double error = 0;
  for (std::size_t i = 0; i < u.size(); ++i)
    error = std::hypot(error, u[i] - exact.u[i]);
  std::printf("newton steps: %ld\nhalvings in line searches: %ld\nconjugate-gradient iterations: %ld\n",
              report.passes("newton"), report.passes("line search"), report.passes("conjugate gradients"));
  std::printf("root mean square error: %.3e\n", error / side);
  // No eigenvalue of the Jacobian is below 16, so the residual bounds the error.
  if (!std::isfinite(error) || error > goal / 16 + 1e-13 * amplitude * side)
    throw std::runtime_error("the solution is further from the exact one than its residual allows");
  return 0;
}

} // namespace

int main(int argc, char** argv) { return examples::run_main("newton", run, argc, argv); }
